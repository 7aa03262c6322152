import type { ApiRequest } from "../../http/request.ts";
import type { ResponseBody } from "../../http/response-bodies.ts";
import { Refusal } from "../../rules/errors.ts";
import { aliasOf } from "../../rules/measures.ts";
import { standing } from "../../rules/run/closures.ts";
import type { Run } from "../../rules/run/run.ts";
import { second } from "../../rules/time.ts";
import type { Manager } from "../../services/auth/user-managers.ts";
import { entryViewOf, responseBytes } from "../../services/runs/views.ts";
import { visibleRunsPage } from "../../services/users/visibility.ts";
import { auditRead } from "../../store/audit.ts";
import { entryKeysOf, loadEntries } from "../../store/collections.ts";
import { indexFormerEntries } from "../../store/former-entries.ts";
import { loadRun } from "../../store/runs.ts";
import { loadTranscript } from "../../store/steps.ts";
import { loadUser } from "../../store/users.ts";
import { type ExportItem, runItems, userItems } from "./export-items.ts";
import { userInQuery } from "./naming.ts";

/** Lambda's responses stop at 6 MB, in which JSON is escaped once more. No one item is as large as this. */
const maxPageBytes = 5 * 1024 * 1024;
const pageTime = 15 * second;
const entriesAtOnce = 25;
/** Few enough that the largest runs fit in memory together. */
const runsAtOnce = 8;

/** A cursor is a run's id, and how many of that run's items have been given. */
const cursorShape = /^(run_\w{22})(\w{5})$/;
const cursorAt = (runId: string, given: number): string => runId + given.toString(36).padStart(5, "0");
/** Stands before a user's newest run. */
const beforeAll = `run_${"z".repeat(22)}`;
/** Stands after all of a run's items. */
const afterAll = 36 ** 5 - 1;

/** A place in the export. An entry that has been deleted leaves one with no item. */
interface Place {
  cursor: string;
  item?: ExportItem;
  /** There was no time to read what stands here. */
  isUnread?: true;
}

type Places = AsyncIterable<Place> | Place[];

/** A run's parts and then its entries, from the one at `start`. The first of them have been read already. */
async function placesIn(run: Run, start: number): Promise<Places> {
  const [transcript, allKeys] = await Promise.all([loadTranscript(run), entryKeysOf(run.id)]);
  const parts = runItems(run, transcript);
  const keys = allKeys.slice(Math.max(0, start - parts.length));
  const batchAt = (from: number) => loadEntries(keys.slice(from, from + entriesAtOnce));
  const firstBatch = await batchAt(0);
  let position = start;
  const placed = (item?: ExportItem): Place => ({ cursor: cursorAt(run.id, position++), item });
  return (async function* () {
    yield* parts.slice(start).map(placed);
    for (let from = 0; from < keys.length; from += entriesAtOnce) {
      const entries = from === 0 ? firstBatch : await batchAt(from);
      yield* entries.map((entry) =>
        placed(entry && { type: "entry", collection: entry.collection, ...entryViewOf(entry) }),
      );
    }
  })();
}

/** Goes through the runs in order, opening several at once. */
async function* placesInAll(ids: string[], open: (id: string) => Promise<Places>): AsyncGenerator<Place> {
  for (let first = 0; first < ids.length; first += runsAtOnce) {
    for (const places of await Promise.all(ids.slice(first, first + runsAtOnce).map(open))) yield* places;
  }
}

export async function exportUser(manager: Manager, request: ApiRequest): Promise<ResponseBody<"userExport">> {
  const { loop } = manager;
  const { now, paging } = request;
  const ref = userInQuery(loop, request);
  const [, fromRun, given = ""] = cursorShape.exec(paging.cursor ?? cursorAt(beforeAll, 0)) ?? [];
  if (!fromRun)
    throw new Refusal("bad_request", "cursor must be the next_cursor of an earlier page of this list.");

  const user = await loadUser(ref);
  const detail = `Exported ${paging.cursor ? "more of " : ""}the user ${aliasOf(loop, user.id)}.`;
  const [runs] = await Promise.all([
    visibleRunsPage(loop, ref, user, now, { cursor: `${fromRun}~`, limit: paging.limit + 1 }),
    auditRead(manager, { action: "user_exported", detail }),
  ]);
  const items = paging.cursor ? [] : userItems(loop, ref, user, runs.items.length > 0, now);
  const hasTime = (): boolean => Date.now() < now + pageTime;
  let bytes = responseBytes(items);
  const startOf = (id: string): number => (id === fromRun ? Number.parseInt(given, 36) : 0);
  const ids = runs.items.map(({ id }) => id).filter((id) => startOf(id) < afterAll);

  // Runs share their collections, so they index them one at a time, in order.
  let indexing = Promise.resolve(true);

  async function open(id: string): Promise<Places> {
    const loading = loadRun(id);
    indexing = Promise.all([loading, indexing]).then(
      ([run]) => !run || (hasTime() && indexFormerEntries(run, hasTime)),
    );
    const [run, isReady] = await Promise.all([loading, indexing]);
    if (!run) return [];
    if (!isReady) return [{ cursor: cursorAt(id, startOf(id)), isUnread: true }];
    return placesIn(standing(run, loop, now, user), startOf(id));
  }

  for await (const { cursor, item, isUnread } of placesInAll(ids, open)) {
    bytes += responseBytes(item ?? null);
    if (isUnread || items.length >= paging.limit || bytes > maxPageBytes)
      return { items, next_cursor: cursor };
    if (item) items.push(item);
  }
  return { items, next_cursor: runs.next_cursor && cursorAt(runs.next_cursor, afterAll) };
}
