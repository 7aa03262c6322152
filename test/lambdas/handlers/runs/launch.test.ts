import { randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import { answering, publishDesk, withKey } from "../../../support/desk.ts";
import { faults, gate, ok, startStack, waitFor, waitForRun } from "../../../support/index.ts";

const stack = await startStack();
const storing = { fn: "runs", table: "runs", action: "PutItem" };

test.for(["with", "without"])("a key's start %s an Idempotency-Key takes three round trips", async (how) => {
  const { key } = await publishDesk(stack, answering({ outputs: 1 }));
  const start = () => ok(key.post("/runs", { input: "hello" }, how === "with" ? withKey(randomUUID()) : {}));
  // Each of the two instances reads the record once.
  for (let warming = 0; warming < 2; warming++) await start();
  const { roundTrips } = await stack.aws.record(start, { fn: "runs" });
  expect(roundTrips).toBe(3);
  await stack.settle();
});

test.for(["is still looking for it", "has given it up"])(
  "a run that is stored when its worker %s has its turn once, with no sweep",
  async (when) => {
    const { key, runner } = await publishDesk(stack, answering({ outputs: 1 }));
    const held = gate();
    // The SDK gives up on the first attempt before the worker does.
    const holding = stack.aws.inject(storing, held.fault, { times: Infinity });
    const looks = stack.aws.inject({ fn: "worker", table: "runs" }, faults.delay(0));
    const starting = ok(key.post("/runs", { input: "hello" }));
    await waitFor(() => looks.hits > 0);
    if (when === "has given it up") await stack.settle();
    holding.remove();
    held.release();
    expect(await waitForRun(key, (await starting).id)).toMatchObject({ status: "completed" });
    await stack.settle();
    expect(runner.requests).toHaveLength(1);
  },
);

test("a start that can't be stored is refused, and its message leads to nothing", async () => {
  const { key, runner } = await publishDesk(stack, answering({ outputs: 1 }));
  stack.aws.inject(storing, faults.refuse("AccessDeniedException"));
  expect((await key.post("/runs", { input: "hello" })).status).toBe(503);
  await stack.settle();
  expect([runner.requests, (await ok(key.get("/runs"))).items]).toEqual([[], []]);
});

test("a repeat is refused when the start that it races stores a run that has been erased", async () => {
  const { loop, key } = await publishDesk(stack, answering({ outputs: 1 }));
  const start = () => key.post("/runs", { input: "hello", subject: "shopper" }, withKey("once"));
  const [first, repeat] = [gate(), gate()];
  stack.aws.inject(storing, first.fault);
  const starting = start();
  await first.reached;
  await ok(loop.admin.post("/users/erase", { subject: "shopper" }));
  stack.aws.inject(storing, repeat.fault);
  const repeating = start();
  await repeat.reached;
  first.release();
  await starting;
  repeat.release();
  expect((await repeating).body.code).toBe("conflict");
});
