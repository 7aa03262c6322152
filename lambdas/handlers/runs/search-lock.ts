import { backOff } from "../../aws/client.ts";
import { Refusal } from "../../rules/errors.ts";
import type { Window } from "../../rules/limits.ts";
import { longestRequest, second } from "../../rules/time.ts";
import { releaseLock, takeLock } from "../../store/locks.ts";

/** The rest of the request's time is the runner's. */
const longestWait = 10 * second;

/**
 * A search's cost is known only afterwards, so those that draw on one budget go one at a time. They don't share
 * the slot of the subject's turns, or nobody could search while a long reply is streaming.
 */
export async function withSearchLock<Result>(
  budget: Window | undefined,
  { holder, beganAt }: { holder: string; beganAt: number },
  work: () => Promise<Result>,
): Promise<Result> {
  if (!budget) return work();
  try {
    for (let attempt = 1; !(await takeLock(budget.key, holder, beganAt + longestRequest)); attempt++) {
      if (Date.now() >= beganAt + longestWait) throw anotherUnderWay(budget);
      await backOff(attempt);
    }
    return await work();
  } finally {
    // A write that failed may have taken the lock all the same. If this one fails, it ends with the request's time.
    await releaseLock(budget.key, holder).catch(() => undefined);
  }
}

function anotherUnderWay({ limit }: Window): Refusal {
  const detail = "Another search of yours is still under way. Try again in a moment.";
  return new Refusal("rate_limited", detail, { limit, retry_after: 1 });
}
