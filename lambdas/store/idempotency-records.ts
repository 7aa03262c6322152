import { deleteItem, expiresAt, getItem, type Key, putItem, updateItem } from "../aws/table.ts";
import { timeOf } from "../rules/ids.ts";
import { day } from "../rules/time.ts";
import { lostRace } from "./documents.ts";

/**
 * What a start's `Idempotency-Key` stands for. Everyone who repeats the request works from the same record,
 * so they spend the same hit and create the same run, which each happen only once.
 */
export interface IdempotencyRecord {
  runId: string;
  hit: string;
  bodyDigest: string;
  /** The hit of an earlier request that was interrupted, and may have been spent on a run that never came. */
  abandonedHit?: string;
}

type Stored = {
  runId: string;
  bodyDigest: string;
  ticket: string;
  abandonedTicket?: string;
  expires: number;
};

export const idempotencyLife = day;
const maxAttempts = 4;

const keyOf = (key: string): Key => ({ pk: `start#${key}` });

export async function loadIdempotencyRecord(
  key: string,
  now: number,
): Promise<IdempotencyRecord | undefined> {
  const item = await getItem<Stored>("limits", keyOf(key));
  if (!item || item.expires <= Math.floor(now / 1000)) return undefined;
  return {
    runId: item.runId,
    bodyDigest: item.bodyDigest,
    hit: item.ticket,
    abandonedHit: item.abandonedTicket,
  };
}

/** Gives the record that stands for `key`: the one offered, unless another came first. */
export async function claimIdempotencyKey(
  key: string,
  offered: IdempotencyRecord,
): Promise<IdempotencyRecord> {
  const { runId, bodyDigest, hit, abandonedHit } = offered;
  const now = timeOf(hit);
  const item: Stored = {
    runId,
    bodyDigest,
    ticket: hit,
    abandonedTicket: abandonedHit,
    expires: expiresAt(now + idempotencyLife),
  };
  for (let attempt = 0; attempt < maxAttempts; attempt++) {
    const claimed = await putItem(
      "limits",
      { ...keyOf(key), ...item },
      {
        condition: "attribute_not_exists(pk) OR expires <= :now OR ticket = :abandoned",
        values: { ":now": Math.floor(now / 1000), ":abandoned": abandonedHit ?? "none" },
      },
    );
    const standing = claimed ? offered : await loadIdempotencyRecord(key, now);
    if (standing) return standing;
  }
  throw lostRace();
}

/** For a repeat that is about to work from another request's record. Tells whether that still stands. */
export function joinIdempotencyKey(key: string, { hit }: IdempotencyRecord): Promise<boolean> {
  const joining = { update: "SET joined = :hit", condition: "ticket = :hit", values: { ":hit": hit } };
  return updateItem("limits", keyOf(key), joining);
}

/** Frees the key of a request that was never let in, unless a repeat that was has joined it. */
export async function withdrawIdempotencyKey(key: string, { hit }: IdempotencyRecord): Promise<void> {
  const alone = { condition: "ticket = :hit AND attribute_not_exists(joined)", values: { ":hit": hit } };
  await deleteItem("limits", keyOf(key), alone);
}

/** Frees the key of a request that a limit refused, so that it can be tried again. */
export async function releaseIdempotencyKey(key: string, { hit }: IdempotencyRecord): Promise<void> {
  await deleteItem("limits", keyOf(key), { condition: "ticket = :hit", values: { ":hit": hit } });
}

/** For a run that is being deleted. The record holds a digest of its first message. */
export async function forgetIdempotencyKey(key: string, runId: string): Promise<void> {
  await deleteItem("limits", keyOf(key), { condition: "runId = :run", values: { ":run": runId } });
}
