// The main flows on moto's DynamoDB, Secrets Manager, SQS and SES, which share
// no code with the local stand-ins.

import { beforeAll, expect, test } from "vitest";
import { day, hour, minute } from "../../lambdas/rules/time.ts";
import { idempotently, newEmail, startWorld } from "../faults/world.ts";
import { emailCheck, otherThan, textsOf, withKey } from "../support/desk.ts";
import { type Client, faults, newAddress, ok, runToRest, waitFor, waitForRun } from "../support/index.ts";
import { connectTo } from "../support/sockets.ts";
import { startMoto } from "./server.ts";

const world = await startWorld({ awsAt: await startMoto() });
const { stack } = world;
const { aws, lambda } = stack.local;

beforeAll(async () => {
  const { MAIL_FROM, MAIL_CONFIGURATION_SET } = lambda.functions.get("runs")?.plan.environment ?? {};
  for (const [action, input] of [
    ["VerifyEmailIdentity", { EmailAddress: MAIL_FROM }],
    ["CreateConfigurationSet", { "ConfigurationSet.Name": MAIL_CONFIGURATION_SET }],
  ] as const) {
    expect(await aws.send({ service: "ses", action, input })).toMatchObject({ status: 200 });
  }
});

async function everyPage(caller: Client, path: string) {
  const items = [];
  for (let cursor = ""; cursor !== null; ) {
    const page = await ok(caller.get(`${path}${path.includes("?") ? "&" : "?"}limit=2&cursor=${cursor}`));
    items.push(...page.items);
    cursor = page.next_cursor;
  }
  return items;
}

async function statuses(count: number, send: () => Promise<{ status: number }>) {
  const seen = [];
  while (seen.length < count) seen.push((await send()).status);
  return seen;
}

test("a ticket opens one socket", async () => {
  const user = await (await world.loop()).signIn();
  const { url } = await ok(user.post("/sockets"));
  await (await connectTo(url)).close();
  await expect(connectTo(url)).rejects.toThrow("401");
});

test("people join an account, and publish versions", async () => {
  const loop = await stack.publishLoop(world.record());
  const guest = await stack.person("guest");
  await loop.addMember(guest);
  for (const name of ["Two", "Three"]) await loop.publish(world.record("anonymous", {}, { name }));

  expect(await everyPage(loop.admin, "/versions")).toMatchObject([3, 2, 1].map((version) => ({ version })));
  expect(await everyPage(guest, `/accounts/${loop.accountId}/loops`)).toMatchObject([{ name: "Three" }]);
  await ok(loop.owner.delete(`/accounts/${loop.accountId}/members/${guest.id}`));
  expect((await ok(guest.get("/me"))).accounts).toEqual([]);
  expect(await everyPage(loop.owner, `/accounts/${loop.accountId}/audit`)).toHaveLength(6);
});

test("an assertion works once, and one that a limit refused is not used up", async () => {
  const loop = await world.loop("signed_assertion", { per_ip: "2/1h" });
  const first = { assertion: await loop.assertion() };
  const second = { assertion: await loop.assertion() };
  const claim = stack.aws.inject({ table: "assertions", action: "PutItem" }, faults.lostResponse);
  const count = stack.aws.inject({ table: "limits", action: "UpdateItem" }, faults.lostResponse);
  expect(await statuses(2, () => loop.api.post("/identities", first))).toEqual([201, 401]);
  expect([claim.hits, count.hits]).toEqual([1, 1]);
  expect((await loop.api.post("/identities", second)).status).toBe(429);
  await loop.signIn(second, { from: newAddress() });
});

test("a window is sealed into pages, and stays exact", async () => {
  const loop = await world.loop("anonymous", { per_ip: "45/1h" });
  const from = newAddress();
  const signIn = () => loop.api.post("/identities", {}, { from });
  for (let n = 0; n < 44; n++) {
    await ok(signIn());
    if (n === 1) stack.advanceClock(30 * minute);
  }
  expect(await world.spentOf("per_ip", loop.id, from)).toHaveLength(20);
  stack.advanceClock(30 * minute);
  expect(await statuses(4, signIn)).toEqual([201, 201, 201, 429]);
});

test("a secret is rotated more often than Secrets Manager has labels", async () => {
  const loop = await world.loop("signed_assertion");
  const signIn = async (secret: string) =>
    loop.api.post("/identities", { assertion: await loop.assertion({}, secret) });
  let former = await loop.secret();
  for (let round = 0; round < 22; round++) {
    if (round % 2 === 0) await ok(signIn((await ok(loop.admin.post("/secret/next"))).next_secret));
    else stack.aws.inject({ action: "PutSecretValue" }, faults.lostResponse);
    const { secret } = await ok(loop.admin.post("/secret/rotate"));
    expect([(await signIn(former)).status, (await signIn(secret)).status]).toEqual([401, 201]);
    former = secret;
  }
  type Described = { VersionIdsToStages: Record<string, string[]> };
  const secret = await aws.call<Described>("secretsmanager", "DescribeSecret", {
    SecretId: world.secretNameOf(loop),
  });
  expect(Object.values(secret.VersionIdsToStages).flat().length).toBeLessThan(6);
});

test("a key keeps to its limit, shows its last use and is revoked", async () => {
  const loop = await world.loop();
  const keys = [await loop.mintKey(), await loop.mintKey(), await loop.mintKey(undefined, { limit: "1/1h" })];
  const key = keys[2] as (typeof keys)[number];
  expect(await statuses(2, () => key.post("/runs", { input: "hello" }))).toEqual([201, 429]);
  await ok(loop.admin.delete(`/keys/${key.id}`));
  expect((await key.get("/runs")).status).toBe(401);
  const listed = await everyPage(loop.admin, "/keys");
  expect(listed.map(({ id }) => id)).toEqual(keys.map(({ id }) => id).reverse());
  expect(listed[0]).toMatchObject({ last_used_at: expect.any(String), revoked_at: expect.any(String) });
});

test("runs converse, call tools, write collections, and are listed by every index", async () => {
  const loop = await world.loop("anonymous", { per_subject_budget: "2/1d" }, world.agent);
  const user = await loop.signIn();
  const key = await loop.mintKey();
  const once = idempotently();
  const { id } = await ok(user.post("/runs", { input: "hello" }, once));
  expect((await ok(user.post("/runs", { input: "hello" }, once))).id).toBe(id);
  await waitForRun(user, id);
  await ok(user.post(`/runs/${id}/messages`, { text: "finish" }, idempotently()));
  expect(await waitForRun(user, id)).toMatchObject({ outputs: { order: "A1" }, cost: 2 });
  // Another body is no conflict, so each refusal has freed the key.
  for (const input of ["one", "two"]) {
    expect((await user.post("/runs", { input }, withKey("refused"))).body.limit).toBe("per_subject_budget");
  }
  const second = await runToRest(key, "finish", { subject: "other" });
  const third = await runToRest(key);

  const idsAt = async (query: string) => (await everyPage(key, `/runs?${query}`)).map((run) => run.id);
  expect(await idsAt("")).toEqual([third.id, second.id, id]);
  expect(await idsAt("status=completed")).toEqual([second.id, id]);
  expect(await idsAt(`subject=${user.subject}`)).toEqual([id]);
  expect(await idsAt(`subject=key:${key.id}&status=waiting`)).toEqual([third.id]);
  expect(await everyPage(user, "/runs?include=outputs")).toMatchObject([{ outputs: { order: "A1" } }]);
  expect(await everyPage(key, "/collections/orders")).toHaveLength(4);
});

test("a daily count is exact, even when an answer is lost, and starts again the next day", async () => {
  stack.advanceClock(day - (stack.now() % day) + hour);
  const runner = { ...world.agent.runner, daily_turns: 2 };
  const loop = await world.loop("anonymous", {}, { runner });
  const search = async () => (await loop.signIn()).post("/search", { query: "boots" });
  const lost = stack.aws.inject({ table: "limits", action: "UpdateItem" }, faults.lostResponse);
  expect([await statuses(3, search), lost.hits]).toEqual([[200, 200, 429], 1]);
  stack.advanceClock(day);
  await ok(search());
});

test("the email check gives back what a refused email spent, and then proves the address", async () => {
  const loop = await world.loop("anonymous", {}, emailCheck);
  const address = newEmail();
  const user = await loop.signIn();
  const { id } = await runToRest(user);
  const say = (text: string) => user.post(`/runs/${id}/messages`, { text });
  stack.aws.inject({ service: "ses" }, faults.refuse("MessageRejected"));
  const refused = await stack.aws.record(() => say(address), { action: "UpdateItem" });
  expect(refused.result.body.code).toBe("mail_failed");
  expect(refused.calls.filter((call) => call.response?.status !== 200)).toEqual([]);
  expect(await world.spentOf("emails_per_address", loop.id, address, "typed")).toEqual([]);

  const { calls } = await stack.aws.record(() => ok(user.post(`/runs/${id}/resend`)), { service: "ses" });
  const code = /\d{6}/.exec(String(calls[0]?.input["Message.Body.Text.Data"]))?.[0] as string;
  expect((await say(otherThan(code))).body.tries_left).toBe(4);
  await ok(say(code));
  expect((await waitForRun(user, id)).status).toBe("completed");
});

test("a message comes back after a fault in the worker", async () => {
  const key = await (await world.loop()).mintKey();
  const fault = stack.aws.inject({ fn: "worker", action: "PutItem" }, faults.refuse("AccessDenied"));
  expect((await runToRest(key)).status).toBe("completed");
  expect(fault.hits).toBe(1);
});

test("the sweep queues a run that never reached the queue, and ends one that waited a week", async () => {
  const key = await (await world.loop("anonymous", {}, world.agent)).mintKey();
  const fault = stack.aws.inject({ action: "SendMessage" }, faults.error, { times: Infinity });
  const { id } = await ok(key.post("/runs", { input: "hello" }));
  fault.remove();
  stack.advanceClock(hour);
  await stack.sweep();
  expect((await waitForRun(key, id)).status).toBe("waiting");
  stack.advanceClock(8 * day);
  await stack.sweep();
  expect(await everyPage(key, "/runs?status=failed")).toMatchObject([{ id }]);
});

test("a worker waits for a run that is queued before it is stored", async () => {
  const key = await (await world.loop()).mintKey();
  stack.aws.inject({ fn: "runs", table: "runs", action: "PutItem" }, faults.delay(1000));
  expect(await runToRest(key)).toMatchObject({ status: "completed" });
});

test("a long conversation is read from any message, by an instance that has seen none of it", async () => {
  const user = await (await world.loop("anonymous", {}, world.agent)).signIn();
  // A step this long is stored in parts.
  const input = { pages: Array(4).fill("x".repeat(30_000)) };
  const texts = [JSON.stringify(input), "two", "three"];
  const { id } = await runToRest(user, input);
  const say = (nth: number) => ok(user.post(`/runs/${id}/messages`, { text: texts[nth] }, withKey(`${nth}`)));
  // The last is a repeat, whose receipt has left the header.
  for (const nth of [1, 2, 1]) await say(nth).then(() => waitForRun(user, id));
  await stack.coldStart();
  const whole = texts.flatMap((text) => [text, `You said ${text}.`]);
  for (const after of [5, 2, 0]) {
    const run = await ok(user.get(`/runs/${id}?after=${after}`));
    expect(textsOf(run)).toEqual(whole.slice(after));
  }
});

test("runs wait in line for a slot, which is passed on and at last freed", async () => {
  const runner = { ...world.agent.runner, concurrency: 1 };
  const loop = await world.loop("anonymous", {}, { ...world.agent, runner });
  const [key, otherKey] = [await loop.mintKey(), await loop.mintKey()];
  const holder = await ok(key.post("/runs", { input: "refund slow" }));
  await waitFor(() => world.stepsOf(holder.id, "/refund").size);
  const waiters = await Promise.all(
    [key, key, otherKey].map((each) => ok(each.post("/runs", { input: "hello" }))),
  );
  const rowsOf = async (partition: string) =>
    (await stack.table("slots").rows()).filter(({ pk }) => pk === partition);
  await waitFor(async () => (await rowsOf(`line#key#${loop.id}`)).length === waiters.length);
  expect(waiters.map(({ id }) => world.stepsOf(id).size)).toEqual([0, 0, 0]);

  world.release(holder.id);
  for (const { id } of waiters) expect((await waitForRun(key, id)).waiting_for).toBe("message");
  expect((await waitForRun(key, holder.id)).status).toBe("completed");
  await waitFor(
    () => rowsOf(`key#${loop.id}`),
    ([{ holders }]) => Object.keys(holders).length === 0,
  );
  await stack.sweep();
  expect([await rowsOf(`line#key#${loop.id}`), await rowsOf("busy")]).toEqual([[], []]);
});

test("a turn that the runner put off comes back through the timer queue", async () => {
  const key = await (await world.loop("anonymous", {}, world.agent)).mintKey();
  const { result, calls } = await stack.aws.record(() => runToRest(key, "busy"), { action: "SendMessage" });
  expect(result.messages.at(-1).text).toBe("You said busy.");
  expect(calls.filter(({ input }) => input.DelaySeconds)).toHaveLength(1);
});

test("the sweep stores the end of the runs that an owner cancelled, and then forgets the order", async () => {
  const loop = await world.loop("anonymous", {}, world.agent);
  const { id } = await runToRest(await loop.mintKey());
  await ok(loop.admin.post("/runs/cancel", {}));
  stack.advanceClock(3 * minute);
  for (let pass = 0; pass < 2; pass++) await stack.sweep();
  expect((await stack.table("loops").rows()).filter(({ pk }) => pk === "closing")).toEqual([]);
  expect((await ok(loop.admin.get(`/runs/${id}`))).failure.code).toBe("cancelled");
});

test("a loop and its secret are deleted, though the first answer is lost", async () => {
  const loop = await world.loop("signed_assertion");
  const lost = stack.aws.inject({ action: "DeleteSecret" }, faults.lostResponse);
  await ok(loop.admin.delete());
  expect(lost.hits).toBe(1);
  expect((await loop.api.post("/identities", { assertion: "a.b.c" })).status).toBe(404);
  const secret = await aws.call("secretsmanager", "DescribeSecret", { SecretId: world.secretNameOf(loop) });
  expect(secret).toHaveProperty("DeletedDate");
});
