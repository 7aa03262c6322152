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

export interface OfferedRecord extends IdempotencyRecord {
  /** Stands for those who held the record that this one replaces, if they may yet store its run. */
  formerHolder?: string;
}

type Stored = {
  runId: string;
  bodyDigest: string;
  ticket: string;
  abandonedTicket?: string;
  /** The requests that work from it and have not been refused, each by the hit that it came with. */
  holders?: Set<string>;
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
export async function claimIdempotencyKey(key: string, offered: OfferedRecord): Promise<IdempotencyRecord> {
  const { runId, bodyDigest, hit, abandonedHit, formerHolder = hit } = offered;
  const now = timeOf(hit);
  const item: Stored = {
    runId,
    bodyDigest,
    ticket: hit,
    abandonedTicket: abandonedHit,
    holders: new Set([hit, formerHolder]),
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

function changeHolders(change: "ADD" | "DELETE", key: string, hit: string, holder: string): Promise<boolean> {
  return updateItem("limits", keyOf(key), {
    update: `${change} holders :holder`,
    condition: "ticket = :hit",
    values: { ":hit": hit, ":holder": new Set([holder]) },
  });
}

/** For a repeat that is about to work from another request's record. Tells whether that still stands. */
export function joinIdempotencyKey(
  key: string,
  { hit }: IdempotencyRecord,
  holder: string,
): Promise<boolean> {
  return changeHolders("ADD", key, hit, holder);
}

/** For a request that was refused. The last holder to leave frees the key, so that it can be tried again. */
export async function leaveIdempotencyKey(
  key: string,
  { hit }: IdempotencyRecord,
  holder: string,
): Promise<void> {
  if (!(await changeHolders("DELETE", key, hit, holder))) return;
  // DynamoDB drops a set that has become empty.
  const unheld = { condition: "ticket = :hit AND attribute_not_exists(holders)", values: { ":hit": hit } };
  await deleteItem("limits", keyOf(key), unheld);
}

/** For a run that is being deleted. The record holds a digest of its first message. */
export async function forgetIdempotencyKey(key: string, runId: string): Promise<void> {
  await deleteItem("limits", keyOf(key), { condition: "runId = :run", values: { ":run": runId } });
}
