import { expiresAt, getItem, type Key, updateItem } from "../aws/table.ts";
import { timeOf } from "../rules/ids.ts";
import { type Full, type LimitName, tooManyAtOnce } from "../rules/limits.ts";
import { day } from "../rules/time.ts";

// A count too large for a list of hits keeps only the latest nonces, to know a repeated write by.
// One that is overwritten before its repeat arrives counts twice, which errs on the safe side.
const nonceSlots = 64;
const maxAttempts = 4;

/** A ceiling for one UTC day. */
export interface DailyCount {
  limit: LimitName;
  owner: string;
  most: number;
}

/** What was spent, and how to take it back. */
export type Spending =
  { full: Full; giveBack?: undefined } | { full?: undefined; giveBack(): Promise<unknown> };

type Stored = { spent: number } & Record<string, unknown>;

function todayOf({ limit, owner }: DailyCount, now: number): { key: Key; tomorrow: number } {
  const tomorrow = (Math.floor(now / day) + 1) * day;
  return { key: { pk: `${limit}#${owner}#${tomorrow}` }, tomorrow };
}

async function loadToday(count: DailyCount, now: number): Promise<{ stored?: Stored; full?: Full }> {
  const { key, tomorrow } = todayOf(count, now);
  const stored = await getItem<Stored>("limits", key);
  const hasRoom = (stored?.spent ?? 0) < count.most;
  return { stored, full: hasRoom ? undefined : { limit: count.limit, until: tomorrow } };
}

export async function peekToday(count: DailyCount, now: number): Promise<Full | undefined> {
  return (await loadToday(count, now)).full;
}

/** Counting the same `hit` again spends nothing. */
export async function countToday(count: DailyCount, now: number, hit: string): Promise<Spending> {
  const { key, tomorrow } = todayOf(count, now);
  const nonce = hit.slice(-6);
  const slot = `n${timeOf(nonce) % nonceSlots}`;
  const spending = {
    update: `SET ${slot} = :nonce, expires = :expires ADD spent :one`,
    condition: `(attribute_not_exists(spent) OR spent < :most) AND NOT (${slot} = :nonce)`,
    values: { ":nonce": nonce, ":expires": expiresAt(tomorrow + day), ":one": 1, ":most": count.most },
  };
  const refund = {
    update: `REMOVE ${slot} ADD spent :less`,
    condition: `${slot} = :nonce`,
    values: { ":nonce": nonce, ":less": -1 },
  };
  const counted = { giveBack: () => updateItem("limits", key, refund) };

  for (let attempt = 0; attempt < maxAttempts; attempt++) {
    if (await updateItem("limits", key, spending)) return counted;
    const { stored, full } = await loadToday(count, now);
    if (stored?.[slot] === nonce) return counted;
    // Since the write failed, its nonce may have been overwritten or another's given back.
    if (full) return { full };
  }
  throw tooManyAtOnce();
}
