import { backOff } from "../aws/client.ts";
import { expiresAt, getItem, type Item, updateAndGet, updateItem } from "../aws/table.ts";
import { timeOf } from "../rules/ids.ts";
import {
  type Admission,
  type Full,
  fullness,
  tooManyAtOnce,
  type Window,
  windowStart,
} from "../rules/limits.ts";
import { longestRequest } from "../rules/time.ts";
import {
  countGone,
  type Head,
  headCapacity,
  holds,
  knownGone,
  nthNewest,
  roomIn,
  sealAt,
} from "../rules/window-log.ts";
import { pagesOf, seal } from "./window-pages.ts";

const maxAttempts = 24;

/** Why a hit may join the log, as a part of the write that adds it. */
interface Grounds {
  /** Holds only if the hit is in no page. */
  isNew: string;
  /** Holds only if the window has room. */
  hasRoom: string;
  /** Follows the write's SET clauses, and keeps `total` and `live` true. */
  counting: string;
  values: Item;
}

async function headOf(key: string): Promise<Head> {
  return (await getItem<Head>("limits", { pk: key })) ?? { tickets: [] };
}

const nthTicket = ({ amount }: Window): string => `tickets[${Math.min(amount, headCapacity) - 1}]`;

/** What the head can show by itself, with nothing read first. */
function groundsInHead(window: Window): Grounds {
  const fewInHead = `attribute_not_exists(${nthTicket(window)})`;
  return {
    isNew: "(attribute_not_exists(latest) OR latest < :hit)",
    // Kept flat, since each level of brackets doubles the time that the local DynamoDB takes to parse it.
    hasRoom: [
      `${fewInHead} AND attribute_not_exists(latest)`,
      `${fewInHead} AND latest < :start`,
      "live < :amount AND #floor <= :start",
    ].join(" OR "),
    counting: " ADD #total :one, live :one",
    values: { ":amount": window.amount },
  };
}

/** What the pages showed, which is kept in the head for the hits that follow. */
function groundsInPages({ amount }: Window, { era, sealed }: Head, gone: number): Grounds {
  return {
    isNew: "era = :era AND sealed = :sealed",
    hasRoom: "#total < :ceiling",
    counting: ", live = #total - :lastGone, #floor = :start ADD #total :one",
    values: { ":era": era, ":sealed": sealed, ":ceiling": gone + amount, ":lastGone": gone - 1 },
  };
}

function append(window: Window, hit: string, grounds: Grounds): Promise<Head | undefined> {
  const now = timeOf(hit);
  return updateAndGet<Head>(
    "limits",
    { pk: window.key },
    {
      update: `SET tickets = list_append(:new, if_not_exists(tickets, :none)), expires = :expires${grounds.counting}`,
      condition: [
        `attribute_not_exists(tickets[${headCapacity - 1}])`,
        `NOT contains(tickets, :hit) AND ${grounds.isNew}`,
        `(${nthTicket(window)} < :start OR ${grounds.hasRoom})`,
      ].join(" AND "),
      values: {
        ...grounds.values,
        ":new": [hit],
        ":none": [],
        ":one": 1,
        ":hit": hit,
        ":start": windowStart(window, now),
        // Hits arrive out of order by no more than a request can last.
        ":expires": expiresAt(now + window.windowMs + longestRequest),
      },
    },
  );
}

async function fullnessOf(window: Window, head: Head, now: number): Promise<Full | undefined> {
  return fullness(window, await nthNewest(head, window.amount, pagesOf(window.key, head)), now);
}

/**
 * Adds a hit to a sliding-window log, if the Nth before it has left the window. That is usually one
 * conditional write. Only when the write fails are the head and its pages read, to learn why.
 */
export async function admit(window: Window, hit: string): Promise<Admission> {
  const now = timeOf(hit);
  const start = windowStart(window, now);
  const admitted = (head: Head): Admission => ({
    remaining: roomIn(window, head, start, knownGone(head, start)),
  });

  let grounds = groundsInHead(window);
  for (let attempt = 0; attempt < maxAttempts; attempt++) {
    const written = await append(window, hit, grounds);
    if (written) {
      // The hit stands even if this fails. The first to find the head at its capacity will seal it.
      if (written.tickets.length === sealAt) await seal(window.key, written, start).catch(() => undefined);
      return admitted(written);
    }
    if (attempt > 1) await backOff(attempt - 2);

    let head = await headOf(window.key);
    if (head.tickets.length >= headCapacity) {
      await seal(window.key, head, start);
      head = await headOf(window.key);
    }
    const readPage = pagesOf(window.key, head);
    if (await holds(head, hit, readPage)) return admitted(head);
    const full = await fullnessOf(window, head, now);
    if (full) return { full };
    grounds = head.sealed
      ? groundsInPages(window, head, await countGone(head, start, readPage))
      : groundsInHead(window);
  }
  throw tooManyAtOnce();
}

/** Looks without spending. For a hit that it already holds, a window always has room. */
export async function peek(window: Window, now: number, hit?: string): Promise<Full | undefined> {
  const head = await headOf(window.key);
  const full = await fullnessOf(window, head, now);
  return full && hit && (await holds(head, hit, pagesOf(window.key, head))) ? undefined : full;
}

/** Exactly how many more hits the window would admit now. */
export async function remainingIn(window: Window, now: number): Promise<number> {
  const head = await headOf(window.key);
  const start = windowStart(window, now);
  return roomIn(window, head, start, await countGone(head, start, pagesOf(window.key, head)));
}

export async function holdsHit(key: string, hit: string): Promise<boolean> {
  const head = await headOf(key);
  return holds(head, hit, pagesOf(key, head));
}

/** Takes a hit out again, where what it paid for didn't happen. One that has been sealed stays spent. */
export async function giveBack(window: Window, hit: string): Promise<void> {
  for (let attempt = 0; attempt < maxAttempts; attempt++) {
    const position = (await headOf(window.key)).tickets.indexOf(hit);
    if (position < 0) return;
    const removal = {
      update: `REMOVE tickets[${position}] ADD #total :less, live :less, refunds :one`,
      condition: `tickets[${position}] = :hit`,
      values: { ":hit": hit, ":less": -1, ":one": 1 },
    };
    if (await updateItem("limits", { pk: window.key }, removal)) return;
    if (attempt > 1) await backOff(attempt - 2);
  }
}
