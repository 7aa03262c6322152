import { expect, test } from "vitest";
import { timeText } from "../../../lambdas/rules/ids.ts";
import { newHit, windowFor } from "../../../lambdas/rules/limits.ts";
import { day, hour, second } from "../../../lambdas/rules/time.ts";
import { actAs } from "../../support/act-as.ts";
import { faults, gate, startStack } from "../../support/index.ts";
import { fc } from "../../support/seeded.ts";

// The limiter runs here, in the test, so that it can be given every millisecond.
const stack = await startStack();
await actAs(stack, "worker");
const { admit, giveBack, holdsHit, peek, remainingIn } = await import("../../../lambdas/store/windows.ts");
const { chargeBudget, remainingInBudget } = await import("../../../lambdas/store/budgets.ts");
const { countToday } = await import("../../../lambdas/store/daily-counts.ts");

/** Gives `undefined` if the hit is admitted. */
const spend = async (window, hit) => (await admit(window, hit)).full;

const epoch = Date.UTC(2030, 0);
let windows = 0;
const newWindow = (amount: number, windowMs: number) =>
  windowFor("per_ip", { amount, windowMs }, `${windows++}`);

const times = (length: number) => Array.from({ length }, (_, n) => n);
const limits = stack.table("limits");

/** Its size as DynamoDB counts it, or a little over. */
async function bytesOf(keyStart: string) {
  const sizeOf = (value): number => {
    if (Array.isArray(value)) return value.reduce((sum, each) => sum + 1 + sizeOf(each), 3);
    return typeof value === "number" ? 7 : value.length;
  };
  const row = (await limits.rows()).find(({ pk }) => pk.startsWith(keyStart)) ?? expect.unreachable();
  return Object.entries(row).reduce((sum, [name, value]) => sum + name.length + sizeOf(value), 0);
}

async function fill(window, hits: string[]) {
  for (const hit of hits) expect(await spend(window, hit)).toBeUndefined();
}

test.each([
  [[1, 4], second],
  [[20, 45], hour],
  [[30, 70, 110], hour],
])(
  "counts of %j in about %i ms agree with a plain model, as limit and window change",
  async (amounts, span) => {
    const burst = fc.record({
      pause: fc.constantFrom(1, span / 5, span / 2, span - 1, span, 3 * span),
      amount: fc.constantFrom(...amounts),
      windowMs: fc.constantFrom(span, span, 2 * span),
      size: fc.integer({ min: 1, max: Math.min(60, Math.max(...amounts) + 2) }),
      givesBack: fc.boolean(),
    });
    const agrees = fc.asyncProperty(
      fc.noBias(fc.array(burst, { minLength: 12, maxLength: 12 })),
      async (bursts) => {
        const { key, limit } = newWindow(1, span);
        const admitted: { at: number; hit: string }[] = [];
        let now = epoch;
        for (const { pause, amount, windowMs, size, givesBack } of bursts) {
          const window = { key, limit, amount, windowMs };
          const room = () => Math.max(0, amount - admitted.filter(({ at }) => at > now - windowMs).length);
          now += pause;
          for (const n of times(size)) {
            now += n % 2;
            const until = room() > 0 ? undefined : admitted.at(-amount).at + windowMs;
            const hit = newHit(now);
            const { full, remaining = 0 } = await admit(window, hit);
            expect(full?.until).toBe(until);
            if (full) break;
            admitted.push({ at: now, hit });
            expect(remaining).toBeLessThanOrEqual(room());
          }
          if (givesBack && admitted.at(-1).at === now) await giveBack(window, admitted.pop().hit);
          expect(await remainingIn(window, now)).toBe(room());
          expect((await peek(window, now)) === undefined).toBe(room() > 0);
        }
      },
    );
    await fc.assert(agrees, { numRuns: 2, endOnFailure: true });
  },
);

test("requests that arrive out of order never put more than the limit in one span", async () => {
  const offsetLists = fc.array(fc.nat(4 * second), { minLength: 30, maxLength: 30 });
  const holds = fc.asyncProperty(offsetLists, async (offsets) => {
    const window = newWindow(3, second);
    const refusals = await Promise.all(offsets.map((offset) => spend(window, newHit(epoch + offset))));
    const admitted = offsets.filter((_, n) => !refusals[n]);
    const busiest = Math.max(
      ...admitted.map((from) => admitted.filter((t) => t >= from && t < from + second).length),
    );
    expect(admitted.length).toBeGreaterThanOrEqual(3);
    expect(busiest).toBeLessThanOrEqual(3);
  });
  await fc.assert(holds, { numRuns: 5 });
});

test("a crowd gets exactly the limit, and exactly the difference when it is raised", async () => {
  const window = newWindow(90, hour);
  const crowd = async (amount: number, size: number) => {
    const refusals = await Promise.all(
      times(size).map((n) => spend({ ...window, amount }, newHit(epoch + n))),
    );
    return refusals.filter((full) => !full).length;
  };
  expect(await crowd(90, 110)).toBe(90);
  expect(await crowd(60, 10)).toBe(0);
  expect(await crowd(125, 50)).toBe(35);
  expect(await bytesOf(window.key)).toBeLessThan(1024);
});

test("while hits are given back, repeated and sealed all at once, each that stays is counted once", async () => {
  const window = newWindow(200, hour);
  const hits = times(120).map((n) => newHit(epoch + n));
  const isKept = (n: number) => n % 3 > 0;
  const lane = async (first: number) => {
    for (let n = first; n < hits.length; n += 10) {
      await fill(window, [hits[n]]);
      await (isKept(n) ? fill(window, [hits[n]]) : giveBack(window, hits[n]));
    }
  };
  await Promise.all(times(10).map(lane));
  const held = await Promise.all(hits.map((hit) => holdsHit(window.key, hit)));
  const count = held.filter(Boolean).length;
  expect(held.filter((_, n) => isKept(n))).not.toContain(false);
  expect(count).toBeLessThan(hits.length);
  expect(await remainingIn(window, epoch + second)).toBe(200 - count);
  const oneMore = { ...window, amount: count + 1 };
  await fill(oneMore, [newHit(epoch + second)]);
  expect(await spend(oneMore, newHit(epoch + second))).toBeDefined();
});

test("in steady use an admission is one write with no read first, and one in 24 seals a page", async () => {
  const window = newWindow(150, 100 * second);
  const hits = times(280).map((n) => newHit(epoch + n * second));
  await fill(window, hits.slice(0, 184));
  const { calls } = await stack.aws.record(() => fill(window, hits.slice(184)));
  expect(calls.filter(({ action }) => action === "UpdateItem")).toHaveLength(96 + 2 * 4);
  expect(calls.filter(({ action, input }) => action === "GetItem" && input.Key.pk.S === window.key)).toEqual(
    [],
  );
  expect(await admit(window, newHit(epoch + 280 * second))).toEqual({ remaining: 49 });
});

test("a hit that is repeated after it was sealed spends nothing, even in a full window", async () => {
  const window = newWindow(70, hour);
  const hits = times(70).map((n) => newHit(epoch + n));
  await fill(window, hits.slice(0, 69));
  await fill(window, hits.slice(0, 30));
  expect(await remainingIn(window, epoch + 70)).toBe(1);
  await fill(window, [hits[69], hits[0]]);
  expect(await peek(window, epoch + 70, hits[0])).toBeUndefined();
  expect(await peek(window, epoch + 70)).toEqual({ limit: "per_ip", until: epoch + hour });
});

test("a page that was drafted before a hit was given back is not the one that counts", async () => {
  const window = newWindow(48, hour);
  const hits = times(50).map((n) => newHit(epoch + n * second));
  const commitsPages = ({ input }) => `${input.UpdateExpression}`.startsWith("SET tickets = :kept");
  const outage = stack.aws.inject(commitsPages, faults.error, { times: Infinity });
  await fill(window, hits.slice(0, 48));
  outage.remove();
  expect(await bytesOf(window.key)).toBeLessThan(1024);
  await giveBack(window, hits[1]);
  await fill(window, [hits[48]]);
  expect((await spend(window, hits[49]))?.until).toBe(epoch + hour);
  expect((await peek({ ...window, amount: 47 }, epoch + hour))?.until).toBe(epoch + 2 * second + hour);
});

test("a list that release 0.1.0 stored carries over, and is then kept short", async () => {
  const window = newWindow(1000, day);
  await limits.put({ pk: window.key, tickets: times(999).map((n) => newHit(epoch - n * second)) });
  expect(await admit(window, newHit(epoch))).toEqual({ remaining: 0 });
  expect((await spend(window, newHit(epoch)))?.until).toBe(epoch - 998 * second + day);
  expect(await remainingIn(window, epoch + day - 300 * second)).toBe(699);
  expect(await admit({ ...window, amount: 1_000_000 }, newHit(epoch))).toEqual({ remaining: 998_999 });
  expect(await bytesOf(window.key)).toBeLessThan(1024);
});

test("a budget's ledger and a daily count each stay within one write unit", async () => {
  const budget = windowFor("per_subject_budget", { amount: 1000, windowMs: day }, "spender");
  for (const n of times(120)) {
    await chargeBudget(budget, [epoch + (n * day) / 100, 1.123456789, `${n}`.padStart(10, "0")]);
    await countToday(
      { limit: "daily_turns", owner: "lp_0123456789012345678901", most: 1000 },
      epoch,
      newHit(epoch),
    );
    if (n % 20 === 19) expect(await bytesOf(budget.key)).toBeLessThan(1024);
  }
  expect(await remainingInBudget(budget, epoch + 1.19 * day)).toBeLessThan(1000 - 112.3);
  expect(await bytesOf("daily_turns#")).toBeLessThan(1024);
});

test.for([
  ["has room", 1000, undefined],
  ["has filled", 101, { limit: "daily_turns", until: epoch + day }],
])(
  "a repeated count that others overtake is refused only if the day is full: it %s",
  async ([owner, most, full]) => {
    // Hits that end in successive numbers take the place of every nonce that is kept.
    const count = (n) =>
      countToday({ limit: "daily_turns", owner, most }, epoch, timeText(epoch) + timeText(n));
    stack.aws.inject({ table: "limits", action: "UpdateItem" }, faults.lostResponse);
    const reading = gate();
    stack.aws.inject({ table: "limits", action: "GetItem" }, reading.fault);
    const overtaken = count(0);
    await reading.reached;
    for (const n of times(100)) expect((await count(n + 1)).full).toBeUndefined();
    reading.release();
    expect((await overtaken).full).toEqual(full);
  },
);
