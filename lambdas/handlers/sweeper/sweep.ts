import { allOrFirstFailure } from "../../aws/client.ts";
import { faultFields, log } from "../../aws/log.ts";
import { enqueue } from "../../aws/queue.ts";
import { isLive, type Loop } from "../../rules/loop.ts";
import { closingOf, standing } from "../../rules/run/closures.ts";
import type { ListedRun } from "../../rules/run/listed.ts";
import { isDue, pickUpTime, type Run, withWork } from "../../rules/run/run.ts";
import { minute } from "../../rules/time.ts";
import { announce } from "../../services/runs/announce.ts";
import { tend } from "../../services/runs/scheduler.ts";
import { findUser } from "../../services/users/lookup.ts";
import { type ClosingLoop, closingLoops, dropClosures, forgetClosing } from "../../store/closures.ts";
import { dueIds, dueShards } from "../../store/due.ts";
import { loadLoop } from "../../store/loops.ts";
import { changeRun, loadRun, runsPage } from "../../store/runs.ts";
import { busyPools } from "../../store/slots.ts";
import { drainOutbox } from "./outbox.ts";

/** For a start that was under way at a closure to be stored, and for the indexes to show it. */
const settlingTime = 2 * minute;

/** Finishes whatever nobody is at work on: overdue runs, lines with a free slot, and owners' closures. */
export async function sweep(mayGoOn: () => boolean): Promise<void> {
  async function each<Item>(items: AsyncIterable<Item>, visit: (item: Item) => Promise<void>): Promise<void> {
    for await (const item of items) {
      if (!mayGoOn()) return;
      await visit(item).catch((error: unknown) => log(faultFields(error), "SweepsFailed"));
    }
  }
  await allOrFirstFailure([
    ...dueShards.map((shard) => each(dueIds("runs", shard, Date.now()), revisit)),
    each(busyPools(), tend),
    each(closingLoops(), (loop) => storeClosures(loop, mayGoOn)),
  ]);
}

export async function revisit(runId: string): Promise<void> {
  const run = await loadRun(runId);
  if (run) await moveOn(run).finally(() => drainOutbox(run));
}

/** Queues a run that is due for work, and stores the end of one that is over. */
async function moveOn(run: Run): Promise<void> {
  const now = Date.now();
  if (!run.work) return storeEnd(run, await loadLoop(run.loopId));
  if (!isDue(run, now)) return;
  await enqueue(run);
  await changeRun(run, (latest) => (latest === run ? withWork(run, { wakeAt: now + pickUpTime }) : latest));
}

async function storeEnd(run: Run, loop: Loop | undefined): Promise<void> {
  const user = loop && (await findUser(loop, run));
  const ended = await changeRun(run, (latest) => standing(latest, loop, Date.now(), user));
  if (ended !== run && isLive(loop)) await announce(loop, ended, run.size.messages);
}

async function storeClosures(closing: ClosingLoop, mayGoOn: () => boolean): Promise<void> {
  const settled = Date.now() - settlingTime;
  const loop = await loadLoop(closing.loopId);
  if (!isLive(loop)) return forgetClosing(closing);
  const keep = (run: ListedRun): boolean => closingOf(run, loop) !== undefined;
  let found = 0;
  for (const status of ["working", "waiting"] as const) {
    for (let cursor: string | null | undefined; cursor !== null; ) {
      if (!mayGoOn()) return;
      const { items, next_cursor } = await runsPage(loop.id, { status, keep }, { cursor, limit: 25 });
      const runs = await Promise.all(items.map(({ id }) => loadRun(id)));
      await Promise.all(runs.map((run) => run && storeEnd(run, loop)));
      found += items.length;
      cursor = next_cursor;
    }
  }
  // A run can slip between the two lists, so only a pass that finds none shows that all have ended.
  if (found > 0) return;
  await dropClosures(loop, settled);
  if (closing.notedAt <= settled) await forgetClosing(closing);
}
