import { expect, test } from "vitest";
import { startProbeStack } from "../local/probe.ts";
import { faults, gate, ok, openRecord, runToRest, startStack, waitFor, waitForRun } from "./index.ts";

const stack = await startStack();

test("taking a needed permission out of the template fails the suite", async () => {
  const weakened = await startStack({
    edit(resources) {
      const [, policy] = Object.entries(resources).find(([id]) => id.startsWith("ExchangeRoleDefaultPolicy"));
      for (const statement of policy.Properties.PolicyDocument.Statement) {
        statement.Action = [statement.Action].flat().filter((action) => action !== "dynamodb:PutItem");
      }
    },
  });
  await (await weakened.publishLoop(openRecord("signed_assertion"))).signInAs("shopper");
  await expect(weakened.stop()).rejects.toThrow(
    /^IAM denies exchange dynamodb:PutItem on \S+AssertionsTable\w+$/,
  );
});

test("a response that does not fit its schema fails the suite", async () => {
  const wrong = await startProbeStack(
    `async () => ({ statusCode: 200, body: '{"user":{"id":"1","name":"a"},"accounts":1}' })`,
  );
  await (await wrong.person("owner")).get("/me");
  await expect(wrong.stop()).rejects.toThrow(/GET \/console\/me .* accounts: /);
});

test("calls are recorded by invocation, and those made side by side are one round trip", async () => {
  const loop = await stack.publishLoop({
    identity: { kind: "signed_assertion" },
    delivery: { kinds: ["sdk"] },
  });
  const assertion = await loop.assertion();
  // A function that has not seen the loop reads its head, and then its secret, before it writes.
  const other = await stack.publishLoop();
  for (const _instance of [1, 2]) await other.signIn();
  const { calls, roundTrips } = await stack.aws.record(() => loop.signIn({ assertion }), {
    service: "dynamodb",
  });
  expect(calls.map(({ table, roundTrip }) => `${roundTrip} ${table}`).sort()).toEqual([
    "1 loops",
    "3 assertions",
    "3 limits",
  ]);
  expect(roundTrips).toBe(3);
  expect([...new Set(calls.map(({ invocation }) => invocation))]).toEqual([
    expect.stringMatching(/^[\w-]{36}$/),
  ]);
});

test.each(["error", "throttle", "lostResponse", "hang"])(
  "the SDK retries after the fault %s",
  async (name) => {
    const owner = await stack.person("owner");
    const injection = stack.aws.inject({ fn: "accounts" }, faults[name]);
    const { result, calls } = await stack.aws.record(() => owner.get("/me"));
    expect([result.status, injection.hits]).toEqual([200, 1]);
    expect(calls[1].input).toEqual(calls[0].input);
  },
);

test("a gate holds a call until it is released", async () => {
  const owner = await stack.person("racer");
  const held = gate();
  stack.aws.inject({ fn: "accounts" }, held.fault);
  const reading = owner.get("/me");
  await held.reached;
  await ok(owner.post("/accounts", { name: "Made meanwhile" }));
  held.release();
  expect((await ok(reading)).accounts).toHaveLength(1);
});

test("a killed worker's message can be delivered again", async () => {
  const user = await (await stack.publishLoop()).signIn();
  stack.aws.inject({ fn: "worker" }, faults.killBefore);
  const { id } = await ok(user.post("/runs", { input: "hello" }));
  await waitFor(() => stack.logText().includes("Killed by a test"));
  await stack.redeliver();
  expect((await waitForRun(user, id)).status).toBe("completed");
});

test("rows can be read and changed directly", async () => {
  const user = await (await stack.publishLoop()).signIn();
  const { id } = await runToRest(user);
  const runs = stack.table("runs");
  const row = (await runs.rows()).find(({ pk }) => pk.includes(id));
  await runs.delete(row);
  expect((await user.get(`/runs/${id}`)).status).toBe(404);
  await runs.put(row);
  expect((await user.get(`/runs/${id}`)).status).toBe(200);
});

test("the functions' clock moves forward", async () => {
  const loop = await stack.publishLoop(openRecord("signed_assertion"));
  const user = await loop.signInAs("shopper");
  stack.advanceClock(3_601_000);
  expect((await user.get("/runs")).body.code).toBe("token_invalid");
  expect((await (await loop.signInAs("shopper")).get("/runs")).status).toBe(200);
});
