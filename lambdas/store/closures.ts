// An owner ends many runs with one write to the loop's head, which every reader and worker applies at once.
// The sweeper then stores the end of each run, and takes the closure out of the head again.

import { allItems, deleteItem, type Key, putItem } from "../aws/table.ts";
import type { Closure, Loop } from "../rules/loop.ts";
import { type ActingOnLoop, changeLoop, changeLoopAudited } from "./loops.ts";

/** A loop that may have closures in its head. */
export interface ClosingLoop {
  loopId: string;
  notedAt: number;
}

const partition = "closing";

async function noteClosing(loop: Loop, now: number): Promise<void> {
  await putItem("loops", { pk: partition, sk: loop.id, loopId: loop.id, notedAt: now });
}

function withClosure(loop: Loop, which: Omit<Closure, "revision" | "at">, at: number): Loop {
  return { ...loop, closures: [...(loop.closures ?? []), { ...which, revision: loop.revision, at }] };
}

export async function closeRunsOfKey(
  loop: Loop,
  keys: Pick<Closure, "keyId" | "sparedKeyId">,
  now: number,
): Promise<void> {
  await noteClosing(loop, now);
  await changeLoop(loop, (latest) => withClosure(latest, keys, now));
}

export async function cancelRuns(
  acting: ActingOnLoop,
  beforeVersion: number | undefined,
  now: number,
): Promise<void> {
  const which = beforeVersion === undefined ? "" : ` on a version before ${beforeVersion}`;
  await noteClosing(acting.loop, now);
  await changeLoopAudited(acting, (latest) => ({
    next: withClosure(latest, { beforeVersion }, now),
    action: "runs_cancelled",
    detail: `Cancelled every open run${which}.`,
  }));
}

export function closingLoops(): AsyncGenerator<ClosingLoop> {
  return allItems<ClosingLoop & Key>("loops", { partition, limit: 100 });
}

/** For closures up to `before`, all of whose runs are stored as ended. */
export async function dropClosures(loop: Loop, before: number): Promise<void> {
  await changeLoop(loop, (latest) => {
    const kept = latest.closures?.filter(({ at }) => at > before);
    return kept?.length === latest.closures?.length
      ? latest
      : { ...latest, closures: kept?.length ? kept : undefined };
  });
}

/** The note stays if another closure has renewed it. */
export async function forgetClosing({ loopId, notedAt }: ClosingLoop): Promise<void> {
  await deleteItem(
    "loops",
    { pk: partition, sk: loopId },
    { condition: "notedAt = :at", values: { ":at": notedAt } },
  );
}
