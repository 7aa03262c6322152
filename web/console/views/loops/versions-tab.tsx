import type { VNode } from "preact";
import { read } from "../../app/api.ts";
import { usePages } from "../../app/hooks.ts";
import { Badge, Time } from "../../ui/display.tsx";
import { Button } from "../../ui/form.tsx";
import { Paged } from "../../ui/states.tsx";
import type { Edit } from "./edit.ts";
import { OlderRuns } from "./older-runs.tsx";
import type { TabProps } from "./tab-props.ts";

/** Each version comes with its whole record, so a page is kept short. */
export const versionsPerPage = "10";

interface VersionsProps extends TabProps {
  hasEdit: boolean;
  onRestore(edit: Edit): void;
}

export function VersionsTab({ account, loop, hasEdit, onRestore }: VersionsProps): VNode {
  const versions = usePages((cursor) =>
    read("listVersions", { loopId: loop.id, cursor, limit: versionsPerPage }),
  );
  const live = versions.value?.items[0];

  function restore(text: string): void {
    // Going back is a change to the live version, so a draft with work in it counts as someone else's change.
    if (live) onRestore({ text, base: live.source, version: live.version, isRestored: true });
  }

  return (
    <>
      {account.role === "owner" && live && live.version > 1 && <OlderRuns loop={loop} live={live.version} />}
      <Paged from={versions}>
        {(items) => (
          <div class="versions">
            {items.map(({ version, reason, author, source, created_at }) => (
              <details key={version}>
                <summary>
                  <strong>Version {version}</strong>{" "}
                  {version === live?.version && <Badge tone="good">Live</Badge>}
                  <span class="about">
                    {reason === "rotation" ? "Secret rotated" : "Published"} by {author.name} ·{" "}
                    <Time at={created_at} />
                  </span>
                </summary>
                <div class="stack">
                  <pre>{source}</pre>
                  <Button onClick={() => restore(source)}>
                    {hasEdit ? "Replace my unsaved changes with this" : "Open in the editor"}
                  </Button>
                </div>
              </details>
            ))}
          </div>
        )}
      </Paged>
    </>
  );
}
