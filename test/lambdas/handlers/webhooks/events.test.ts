import { expect, test } from "vitest";
import { createVerifier } from "../../../../client/server/index.ts";
import { day, minute } from "../../../../lambdas/rules/time.ts";
import { answering, keysOf, outwait, startChat } from "../../../support/desk.ts";
import { faults, mockServer, ok, openRecord, runToRest, startStack } from "../../../support/index.ts";
import { outcome } from "../../../support/outcomes.ts";
import { deliveriesOf, hookTo, publishHooked } from "../../../support/webhooks.ts";

const stack = await startStack();
const runnerOf = async (handle) => ({ runner: { url: (await mockServer(handle)).url } });
const chatty = await runnerOf(() => ({ say: "Go on.", cost: 1 }));

test("each wait and the end are told, with the summary and the outputs", async () => {
  const runner = await runnerOf(answering({ say: "Which?" }, { outputs: { order: "A1042" }, cost: 2 }));
  const { key, received } = await publishHooked(stack, undefined, runner);
  const chat = await startChat(key, "a return");
  await received();
  await chat.say("A1042");
  const [waiting, completed] = await received(2);
  const [summary] = (await ok(key.get("/runs"))).items;
  expect([waiting.body, completed.body]).toEqual([
    {
      type: "run.waiting",
      timestamp: expect.stringMatching(/^\d{4}-.*Z$/),
      data: { ...summary, status: "waiting", waiting_for: "message", cost: 0 },
    },
    {
      type: "run.completed",
      timestamp: expect.any(String),
      data: { ...summary, outputs: { order: "A1042" } },
    },
  ]);
});

test("each endpoint gets the events that it names, under keys of its own", async () => {
  const [all, ends] = [await mockServer(), await mockServer()];
  const webhooks = [...hookTo(all.url).webhooks, ...hookTo(ends.url, ["run.failed"]).webhooks];
  const { key } = await publishHooked(stack, undefined, { ...chatty, webhooks });
  await ok((await startChat(key)).cancel());
  await stack.settle();
  expect(all.requests.map(({ body }) => body.type).sort()).toEqual(["run.failed", "run.waiting"]);
  expect(ends.requests).toMatchObject([{ body: { data: { failure: { code: "cancelled" } } } }]);
  expect(new Set(keysOf([...all.requests, ...ends.requests])).size).toBe(3);
});

test.each([
  ["expired", () => stack.advanceClock(7 * day + minute)],
  ["cancelled", ({ loop }) => ok(loop.admin.post("/runs/cancel", {}))],
  ["key_revoked", ({ loop, key }) => ok(loop.admin.delete(`/keys/${key.id}`))],
])("a run that ends as %s is told of once the sweeper has stored that", async (code, end) => {
  const hooked = await publishHooked(stack, undefined, chatty);
  await runToRest(hooked.key);
  await hooked.received();
  await end(hooked);
  await stack.sweep();
  expect((await hooked.received(2))[1].body).toMatchObject({
    type: "run.failed",
    data: { failure: { code } },
  });
});

test("a webhook that is added applies to runs that are already open", async () => {
  const loop = await stack.publishLoop(openRecord("anonymous", chatty));
  const chat = await startChat(await loop.mintKey());
  await loop.publish(openRecord("anonymous", { ...chatty, ...hookTo((await mockServer()).url) }));
  await chat.say("more");
  expect(await deliveriesOf(loop)).toMatchObject([{ run_id: chat.id, status: "delivered" }]);
});

test("a loop with no webhook for an event makes no call for it", async () => {
  const callsOf = async (more) => {
    const key = await (await stack.publishLoop(openRecord("anonymous", more))).mintKey();
    await stack.settle();
    const { calls } = await stack.aws.record(() => ok(key.post("/runs", { input: "hi" })).then(stack.settle));
    return calls.filter(({ fn, action }) => ["sweeper", "webhooks"].includes(fn) && /Item$/.test(action));
  };
  const { url } = await mockServer();
  expect(await callsOf({})).toEqual([]);
  expect(await callsOf(hookTo(url, ["run.failed"]))).toEqual([]);
  expect(await callsOf(hookTo(url))).not.toEqual([]);
});

test("events that pile up leave the header no larger, and each arrives as it was", async () => {
  const { key, loop, receiver, received } = await publishHooked(stack, undefined, chatty);
  const outage = stack.aws.inject({ table: "deliveries" }, faults.refuse("AccessDeniedException"), {
    times: Infinity,
  });
  const chat = await startChat(key);
  const outboxBytes = async () => {
    const { doc } = (await stack.table("runs").rows()).find(({ pk }) => pk === chat.id);
    return JSON.stringify(JSON.parse(doc).outbox).length;
  };
  const atFirst = await outboxBytes();
  for (let said = 0; said < 4; said++) await chat.say("more");
  await stack.settle();
  expect(await outboxBytes()).toBe(atFirst);
  expect(receiver.requests).toEqual([]);

  outage.remove();
  stack.advanceClock(minute);
  await stack.sweep();
  expect((await received(5)).map(({ body }) => body.data.cost)).toEqual([1, 2, 3, 4, 5]);
  expect(await deliveriesOf(loop)).toHaveLength(5);
});

test("a failure is told as a failure even after its run was retried", async () => {
  const runner = await mockServer(() => "nonsense");
  const { key, loop, received } = await publishHooked(stack, undefined, { runner: { url: runner.url } });
  const chat = await startChat(key);
  expect((await received())[0].body.data.failure).toEqual((await chat.read()).failure);
  const [{ id }] = await deliveriesOf(loop);
  runner.handle = () => ({ outputs: 1 });
  await ok(chat.retry());
  await outwait(stack, chat);
  await received(2);
  await ok(loop.admin.post(`/deliveries/${id}/resend`));
  const { data } = (await received(3))[2].body;
  expect(data).toMatchObject({ status: "failed", failure: { code: "runner_failed" } });
  expect(data).not.toHaveProperty("outputs");
});

test("a webhook and a turn can't pass for each other", async () => {
  const runner = await mockServer(() => ({ outputs: {} }));
  const { key, loop, receiver, received } = await publishHooked(stack, undefined, {
    runner: { url: runner.url },
  });
  await runToRest(key);
  const [[hook], [turn]] = [await received(), runner.requests];
  const verify = createVerifier({ url: stack.publicUrl, loop: loop.publicId });
  const verdict = ({ headers: { authorization }, text: body }, { url: endpoint }, kind?) =>
    verify({ endpoint, authorization, body, kind }).then(
      ({ idempotencyKey }) => idempotencyKey,
      ({ reason }) => reason,
    );
  expect(await verdict(hook, receiver)).toBe(hook.headers["idempotency-key"]);
  expect(await verdict(hook, receiver, "webhook")).toBe(hook.headers["idempotency-key"]);
  expect(await verdict(turn, runner, "call")).toBe(turn.headers["idempotency-key"]);
  expect([await verdict(hook, runner), await verdict(turn, receiver)]).toEqual(["endpoint", "endpoint"]);
  expect([await verdict(hook, receiver, "call"), await verdict(turn, runner, "webhook")]).toEqual([
    "kind",
    "kind",
  ]);
});

const url = "https://shop.example.com/hook";
const [hook] = hookTo(url).webhooks;

test.each([
  ["webhooks[0].url", { runner: { url }, webhooks: [hook] }],
  ["webhooks[0].url", { tools: [{ name: "refund", url: ` ${url}` }], webhooks: [hook] }],
  ["webhooks[1].url", { webhooks: [hook, hook] }],
  ["webhooks[0].url", hookTo("ftp://shop.example.com/")],
  ["webhooks[0].events", hookTo(url, [])],
  ["webhooks[0].events", { webhooks: [{ url }] }],
  ["webhooks[0].events[0]", hookTo(url, ["run.started"])],
  ["webhooks", { webhooks: Array.from({ length: 6 }, (_, index) => ({ ...hook, url: url + index })) }],
])("a record is refused at %s: %j", async (path, more) => {
  const { admin } = await stack.publishLoop();
  const reply = admin.post("/publish", openRecord("anonymous", more));
  expect(await outcome(reply)).toMatch(/record_invalid/);
  expect((await reply).body.problems).toMatchObject([{ path }]);
});
