// An instance that has admitted a credential before claims its start's Idempotency-Key beside the admission.

import { expect, test } from "vitest";
import { answering, publishDesk, withKey } from "../../../support/desk.ts";
import { gate, ok, startStack } from "../../../support/index.ts";

const stack = await startStack();
const onLimits = (action) => ({ fn: "runs", table: "limits", action });
const start = (caller, input = "hello", more = {}) => caller.post("/runs", { input, ...more }, withKey("k"));

async function makeKnown(caller) {
  for (let instance = 0; instance < 2; instance++) await ok(caller.post("/runs", { input: "earlier" }));
  await stack.settle();
}

/** A key that both instances know, since revoked, and one that works. */
async function revokedAndGood() {
  const { loop, key: revoked, runner } = await publishDesk(stack, answering({ outputs: 1 }));
  await makeKnown(revoked);
  await ok(loop.admin.delete(`/keys/${revoked.id}`));
  runner.requests.length = 0;
  return { revoked, good: await loop.mintKey(), runner };
}

test("a revoked key starts nothing, leaves the Idempotency-Key free, and writes once on each instance", async () => {
  const { revoked, good, runner } = await revokedAndGood();
  const { calls } = await stack.aws.record(async () => {
    for (let tries = 0; tries < 6; tries++) expect((await start(revoked)).body.code).toBe("api_key_invalid");
  }, onLimits("PutItem"));
  expect(calls).toHaveLength(2);

  await ok(start(good, "another body"));
  await stack.settle();
  expect(runner.requests.map(({ body }) => body.messages[0].text)).toEqual(["another body"]);
});

test("a body that is refused leaves the Idempotency-Key free", async () => {
  const { key } = await publishDesk(stack, answering({ outputs: 1 }));
  await makeKnown(key);
  expect((await start(key, "hello", { subject: "shopper", email: "nobody" })).body.code).toBe(
    "email_invalid",
  );
  await ok(start(key, "hello", { subject: "shopper" }));
});

test("a stopped credential is told of that before what is wrong with its body", async () => {
  const { revoked } = await revokedAndGood();
  expect((await start(revoked, [])).body.code).toBe("api_key_invalid");
});

test.for(["before", "after"])(
  "a retry with a new key makes one run, if it joins the old key's claim %s that is withdrawn",
  async (when) => {
    const { revoked, good, runner } = await revokedAndGood();
    const [withdrawal, joining] = [gate(), gate()];
    stack.aws.inject(onLimits("DeleteItem"), withdrawal.fault);
    const refusing = start(revoked);
    await withdrawal.reached;
    stack.aws.inject(onLimits("UpdateItem"), joining.fault);
    const retrying = ok(start(good));
    await joining.reached;

    const order = [
      { held: joining, request: retrying },
      { held: withdrawal, request: refusing },
    ];
    for (const { held, request } of when === "before" ? order : order.toReversed()) {
      held.release();
      await request;
    }

    expect((await ok(start(good))).id).toBe((await retrying).id);
    await stack.settle();
    expect(runner.requests).toHaveLength(1);
  },
);
