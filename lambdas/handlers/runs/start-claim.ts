import { backOff } from "../../aws/client.ts";
import type { ApiRequest } from "../../http/request.ts";
import { differentBody, isRefusal } from "../../rules/errors.ts";
import { digest, newId, timeOf } from "../../rules/ids.ts";
import { canonicalJson } from "../../rules/json.ts";
import { newHit } from "../../rules/limits.ts";
import type { Run } from "../../rules/run/run.ts";
import { longestRequest } from "../../rules/time.ts";
import {
  claimIdempotencyKey,
  type IdempotencyRecord,
  joinIdempotencyKey,
  leaveIdempotencyKey,
  loadIdempotencyRecord,
  type OfferedRecord,
} from "../../store/idempotency-records.ts";
import { loadRun } from "../../store/runs.ts";

/** About half a second in all. */
const maxWaits = 6;

export type StartRequest = ApiRequest<"startRun" | "startChat">;
export type Attempt = Omit<IdempotencyRecord, "bodyDigest">;

interface Start {
  begin(attempt: Attempt): Promise<Run>;
  /** For a repeat, whose run is stored already. */
  resume(first: Run): Promise<Run>;
}

/** A start's claim on its `Idempotency-Key`. It is being written from the moment that it is made. */
export interface StartClaim {
  key: string;
  /** Gives the one run that all repeats of the request share. */
  beginOnce(start: Start): Promise<Run>;
  /** For a request that is refused before it begins. It never throws. */
  withdraw(): Promise<void>;
}

export function newAttempt(request: StartRequest): Attempt {
  return { runId: newId("run", request.now), hit: newHit(Date.now()) };
}

/** None if the request has no `Idempotency-Key`. */
export function claimStart(
  request: StartRequest,
  loopId: string,
  scopes: string[][],
): StartClaim | undefined {
  const { idempotencyKey } = request;
  if (!idempotencyKey) return undefined;
  const keys = scopes.map((scope) => digest(loopId, ...scope, idempotencyKey));
  return claim(keys, { ...newAttempt(request), bodyDigest: digest(canonicalJson(request.json())) });
}

function claim([key = "", formerKey]: string[], mine: OfferedRecord, waits = 0): StartClaim {
  const calls = [
    formerKey ? loadIdempotencyRecord(formerKey, Date.now()) : undefined,
    claimIdempotencyKey(key, mine),
  ] as const;
  const settled = Promise.allSettled(calls);

  async function beginOnce(start: Start): Promise<Run> {
    const [former, current] = await Promise.all(calls);
    const standing = former ?? current;
    const again = (offered: OfferedRecord): Promise<Run> => claim([key], offered, waits + 1).beginOnce(start);
    const begin = (): Promise<Run> =>
      start.begin(standing).catch(async (error: unknown) => {
        if (isRefusal(error, "rate_limited")) await leaveIdempotencyKey(key, standing, mine.hit);
        throw error;
      });
    if (standing.hit === mine.hit) return begin();

    const age = Date.now() - timeOf(standing.hit);
    const first = await loadRun(standing.runId);
    const isRepeat = standing.bodyDigest === mine.bodyDigest;
    if (first && isRepeat) return start.resume(first);
    if (first) throw differentBody();

    // Even a repeat that joined it at the last moment has ended by now.
    if (age > 2 * longestRequest) return again({ ...mine, abandonedHit: standing.hit });
    if (!isRepeat) {
      // The other request may be about to be refused, and then must not have stood in anyone's way.
      if (waits >= maxWaits) throw differentBody();
      await backOff(waits);
      return again(mine);
    }
    // The old hit is too old for an exact window. The run's id stays, in case a repeat is still at work on it.
    if (age > longestRequest) {
      return again({
        ...mine,
        runId: standing.runId,
        abandonedHit: standing.hit,
        formerHolder: standing.hit,
      });
    }
    // A record in format 1 has no holders.
    const hasJoined = former !== undefined || (await joinIdempotencyKey(key, current, mine.hit));
    return hasJoined ? begin() : again(mine);
  }

  return {
    key,
    beginOnce,
    withdraw: () => settled.then(() => leaveIdempotencyKey(key, mine, mine.hit)).catch(() => undefined),
  };
}
