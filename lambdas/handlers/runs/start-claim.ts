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
  loadIdempotencyRecord,
  releaseIdempotencyKey,
  withdrawIdempotencyKey,
} from "../../store/idempotency-records.ts";
import { loadRun } from "../../store/runs.ts";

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

function claim([key = "", formerKey]: string[], mine: IdempotencyRecord): StartClaim {
  const calls = [
    formerKey ? loadIdempotencyRecord(formerKey, Date.now()) : undefined,
    claimIdempotencyKey(key, mine),
  ] as const;
  const settled = Promise.allSettled(calls);

  async function beginOnce(start: Start): Promise<Run> {
    const [former, current] = await Promise.all(calls);
    const standing = former ?? current;
    if (standing.hit === mine.hit) {
      return start.begin(standing).catch(async (error: unknown) => {
        if (isRefusal(error, "rate_limited")) await releaseIdempotencyKey(key, mine);
        throw error;
      });
    }
    const first = await loadRun(standing.runId);
    if (standing.bodyDigest !== mine.bodyDigest) throw differentBody();
    if (first) return start.resume(first);
    if (timeOf(standing.hit) < Date.now() - longestRequest) {
      // The old hit is too old for an exact window.
      // The run's id stays, in case a repeat is still at work on it.
      return claim([key], { ...mine, runId: standing.runId, abandonedHit: standing.hit }).beginOnce(start);
    }
    const stillStands = former || (await joinIdempotencyKey(key, current));
    return stillStands ? start.begin(standing) : claim([key], mine).beginOnce(start);
  }

  return {
    key,
    beginOnce,
    withdraw: () => settled.then(() => withdrawIdempotencyKey(key, mine)).catch(() => undefined),
  };
}
