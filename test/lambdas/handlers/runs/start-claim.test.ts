// An instance that can tell who is calling claims a start's Idempotency-Key beside the admission.

import { describe, expect, test } from "vitest";
import { hour } from "../../../../lambdas/rules/time.ts";
import { answering, publishDesk, withKey } from "../../../support/desk.ts";
import { faults, gate, ok, startStack } from "../../../support/index.ts";

const stack = await startStack();
const onLimits = (action) => ({ fn: "runs", table: "limits", action });
const isJoining = ({ input }) => input.UpdateExpression?.startsWith("ADD holders");
const isLeaving = ({ input }) => input.UpdateExpression?.startsWith("DELETE holders");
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

describe("a user whom no instance has seen", () => {
  async function newcomer() {
    const { loop, user, signIn } = await publishDesk(stack, answering({ outputs: 1 }));
    await makeKnown(user);
    return { loop, user: await signIn("newcomer") };
  }

  test("claims in the first round trip, and a repeat finds the run", async () => {
    const { user } = await newcomer();
    const { result, calls } = await stack.aws.record(() => ok(start(user)), onLimits("PutItem"));
    expect(calls).toMatchObject([{ roundTrip: 1 }]);
    await stack.settle();
    await stack.coldStart();
    // A new instance claims after the admission.
    expect((await ok(start(user))).id).toBe(result.id);
  });

  test("writes once on each instance after a block, and leaves the key free", async () => {
    const { loop, user } = await newcomer();
    await ok(loop.admin.post("/users/block", { subject: "newcomer" }));
    const { calls } = await stack.aws.record(async () => {
      for (let tries = 0; tries < 6; tries++) expect((await start(user)).status).toBe(403);
    }, onLimits("PutItem"));
    expect(calls).toHaveLength(2);
    await ok(loop.admin.post("/users/unblock", { subject: "newcomer" }));
    await ok(start(await loop.signInAs("newcomer"), "another body"));
  });

  test("writes once on each instance after a block, however the header is spelled", async () => {
    const { loop, user } = await newcomer();
    await ok(loop.admin.post("/users/block", { subject: "newcomer" }));
    const { calls } = await stack.aws.record(async () => {
      for (const scheme of ["Bearer", "bearer", "BEARER", "Bearer ", "Bearer  ", "bearer "]) {
        const headers = { authorization: `${scheme} ${user.token}` };
        expect((await start(user.with({ headers }))).status).toBe(403);
      }
    }, onLimits("PutItem"));
    expect(calls).toHaveLength(2);
  });

  test("writes nothing under an id that only ends like the loop's", async () => {
    const { loop, user } = await newcomer();
    const { calls } = await stack.aws.record(async () => {
      for (const prefix of ["lp_", "pl-", "abc"]) {
        const misnamed = stack.api.under(`/api/loops/${prefix}${loop.publicId.slice(3)}`);
        expect((await start(misnamed.with({ token: user.token }))).status).toBe(404);
      }
    }, onLimits("PutItem"));
    expect(calls).toHaveLength(0);
  });

  test("stays refused through more made-up credentials than an instance remembers", {
    timeout: 60_000,
  }, async () => {
    const { loop, user } = await newcomer();
    await ok(loop.admin.post("/users/block", { subject: "newcomer" }));
    for (let instance = 0; instance < 2; instance++) await start(user);
    // Each of the two instances remembers up to 4,000.
    for (let n = 0; n < 8200; n++) await start(loop.api.with({ headers: { authorization: `x${n}` } }));
    const { calls } = await stack.aws.record(async () => {
      for (let instance = 0; instance < 2; instance++) expect((await start(user)).status).toBe(403);
    }, onLimits("PutItem"));
    expect(calls).toHaveLength(0);
  });

  test("writes nothing with a token that is forged, expired or another loop's", async () => {
    const [{ loop, user }, other] = [await newcomer(), await newcomer()];
    const codeWith = async (token) => (await start(loop.api.with({ token }))).body.code;
    const { result, calls } = await stack.aws.record(async () => {
      const codes = [await codeWith(`${user.token}A`), await codeWith(other.user.token)];
      stack.advanceClock(hour);
      return [...codes, await codeWith(user.token)];
    }, onLimits("PutItem"));
    expect([result, calls]).toEqual([Array(3).fill("token_invalid"), []]);
  });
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

/** Sends a start that will be refused, and holds it just before it lets go of its claim. */
async function heldRefusal(caller, input = "hello") {
  const held = gate();
  stack.aws.inject(isLeaving, held.fault);
  const refusing = start(caller, input);
  await held.reached;
  return async () => {
    held.release();
    return (await refusing).body.code;
  };
}

test("a retry with a new key makes one run, though the old key's claim is withdrawn after it", async () => {
  const { revoked, good, runner } = await revokedAndGood();
  const finishRefusal = await heldRefusal(revoked);
  const { id } = await ok(start(good));
  expect(await finishRefusal()).toBe("api_key_invalid");

  expect((await ok(start(good))).id).toBe(id);
  await stack.settle();
  expect(runner.requests).toHaveLength(1);
});

test("a retry with a new key makes one run, though the old key's claim is withdrawn as it joins", async () => {
  const { revoked, good } = await revokedAndGood();
  const finishRefusal = await heldRefusal(revoked);
  const joining = gate();
  stack.aws.inject(isJoining, joining.fault);
  const retrying = ok(start(good));
  await joining.reached;
  await finishRefusal();
  joining.release();

  const { id } = await retrying;
  expect((await ok(start(good))).id).toBe(id);
});

test("a start waits for a revoked key's claim with another body to be withdrawn", async () => {
  const { revoked, good } = await revokedAndGood();
  const finishRefusal = await heldRefusal(revoked, "another body");
  const secondTry = gate();
  stack.aws.inject(onLimits("PutItem"), secondTry.fault, { skip: 1 });
  const starting = start(good);
  await secondTry.reached;
  await finishRefusal();
  secondTry.release();
  expect((await starting).status).toBe(201);
});

test("a claim that could not be withdrawn binds nobody after a minute", async () => {
  const { revoked, good } = await revokedAndGood();
  stack.aws.inject(isLeaving, faults.refuse("AccessDeniedException"));
  expect((await start(revoked, "another body")).body.code).toBe("api_key_invalid");
  expect((await start(good)).body.code).toBe("conflict");
  stack.advanceClock(61_000);
  expect(Date.parse((await ok(start(good))).created_at)).toBeGreaterThan(stack.now() - 30_000);
});

describe("a key that is over its limit", () => {
  async function fullKey(loop) {
    const key = await loop.mintKey(["create_runs"], { limit: "2/25s" });
    await makeKnown(key);
    return key;
  }

  test("doesn't free an Idempotency-Key that another key has started a run with", async () => {
    const { loop, key: other } = await publishDesk(stack, answering({ outputs: 1 }));
    const finishRefusal = await heldRefusal(await fullKey(loop));
    const { id } = await ok(start(other));
    expect(await finishRefusal()).toBe("rate_limited");
    expect((await ok(start(other))).id).toBe(id);
  });

  test("doesn't free an Idempotency-Key that it took over from a repeat which is still at work", async () => {
    const { loop, key: other } = await publishDesk(stack, answering({ outputs: 1 }));
    const full = await loop.mintKey(["create_runs"], { limit: "2/1h" });
    await makeKnown(full);
    const storing = { fn: "runs", table: "runs", action: "PutItem" };
    stack.aws.inject(storing, faults.refuse("AccessDeniedException"));
    expect((await start(other)).body.code).toBe("unavailable");

    stack.advanceClock(25_000);
    const held = gate();
    stack.aws.inject(storing, held.fault);
    const repeating = ok(start(other));
    await held.reached;
    stack.advanceClock(6000);
    expect((await start(full)).body.code).toBe("rate_limited");
    held.release();

    const { id } = await repeating;
    expect((await ok(start(other))).id).toBe(id);
  });

  test("gets in after its wait, though it was refused together with a repeat", async () => {
    const key = await fullKey((await publishDesk(stack, answering({ outputs: 1 }))).loop);
    const finishRefusal = await heldRefusal(key);
    const { retry_after } = (await start(key)).body;
    expect(await finishRefusal()).toBe("rate_limited");
    stack.advanceClock(retry_after * 1000);
    await ok(start(key));
  });
});
