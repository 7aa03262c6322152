import { expect, test } from "vitest";
import { day, hour } from "../../../../lambdas/rules/time.ts";
import { usageOf } from "../../../../lambdas/rules/usage/events.ts";
import {
  answering,
  calling,
  chatOf,
  emailCheck,
  onHold,
  openChat,
  publishDesk,
  startChat,
  withKey,
} from "../../../support/desk.ts";
import { gate, mockServer, ok, runToRest, startStack, waitFor } from "../../../support/index.ts";
import { outcome } from "../../../support/outcomes.ts";
import { openSocket } from "../../../support/sockets.ts";
import { exportOf, interruptEraser, laterSweep, tablesHolding } from "../../../support/traces.ts";
import { meter } from "../../../support/usage.ts";
import { deliveriesOf, hookTo } from "../../../support/webhooks.ts";

const stack = await startStack();
const noting = (text) => ({ say: `Noted ${text}.`, writes: [{ collection: "notes", item: text }] });
const noteTaker = ({ body }) => noting(body.messages.at(-1).text);
const itemsAt = async (caller, path) => (await ok(caller.get(path))).items;

/** A user whose subject is an address, with a proved run, an open run, a socket and a key's run. */
async function leaveTraces(name: string, more = {}) {
  const subject = `${name}@example.com`;
  const words = `${name}'s order`;
  const answers = answering(calling("find_order", { order: words }), { ...noting(words), outputs: words });
  const desk = await publishDesk(stack, answers, {
    checked: true,
    identity: { claims: ["nick"] },
    limits: { per_subject_runs: "5/30d" },
  });
  await desk.loop.publish({
    ...desk.record,
    checks: [{ ...emailCheck.checks[0], remember: "30d" }],
    ...more,
  });
  const user = await desk.signIn(subject, { nick: name });
  const socket = await openSocket(user);
  const [proved, open] = [await startChat(user, words, { context: words }), await startChat(user, words)];
  await ok(proved.send(`${name}@home.example.com`, "email", "first"));
  await ok(proved.send(await stack.codeSentTo(`${name}@home.example.com`), "code", "second"));
  expect(await proved.rest()).toMatchObject({ outputs: words });
  const repeat = () => desk.key.post("/runs", { input: words, subject }, withKey("once"));
  const keys = await ok(repeat());
  await stack.settle();
  await meter(stack, [usageOf({ ...keys, loopId: desk.loop.id }, { runs: 1 })]);
  expect(await itemsAt(desk.loop.admin, "/usage?by=subject")).toMatchObject([{ subject }]);
  return { ...desk, user, subject, socket, repeat, runIds: [proved.id, open.id, keys.id] };
}

async function expectNothingServed({ loop, key, subject, runIds }) {
  for (const reader of [key, loop.admin]) {
    for (const id of runIds) expect(await outcome(reader.get(`/runs/${id}`))).toBe("404 not_found");
    expect(await itemsAt(reader, "/runs?include=outputs")).toEqual([]);
    expect(await itemsAt(reader, `/runs?subject=${subject}&status=completed`)).toEqual([]);
  }
  expect(await itemsAt(key, "/collections/notes")).toEqual([]);
  expect(await itemsAt(loop.admin, "/usage?by=subject")).toMatchObject([{ subject: null }]);
  expect(await exportOf(key, subject)).toEqual([]);
}

test("an erased user is unreadable at once, and then in no table, while their counts and block stay", async () => {
  const traces = await leaveTraces("zelda");
  const { loop, key, user, subject, runIds, repeat } = traces;
  const spared = await leaveTraces("yorick");
  const whole = await exportOf(spared.key, spared.subject);
  expect(await tablesHolding(stack, "zelda")).toEqual(["runs", "steps", "collections", "users"]);

  expect(await outcome(key.post("/users/erase", { subject }))).toBe("202");
  await expectNothingServed(traces);
  expect(await itemsAt(user, "/runs")).toEqual([]);
  expect(await outcome(chatOf(user, runIds[1] as string).send("hello"))).toBe("404 not_found");
  expect(await outcome(repeat())).toBe("409 conflict");

  await ok(key.post("/users/block", { subject }));
  await ok(key.post("/users/erase", { subject }));
  await stack.sweep();
  expect(await tablesHolding(stack, "zelda")).toEqual([]);
  await laterSweep(stack);
  expect(await tablesHolding(stack, ...runIds), "even their runs' ids").toEqual(["usage"]);
  expect(await exportOf(spared.key, spared.subject)).toEqual(whole);
  expect(await itemsAt(loop.admin, "/users/blocked")).toMatchObject([{ subject: null }]);
  expect(await outcome(user.get("/runs"))).toBe("403 subject_blocked");
  expect((await ok(loop.admin.get(`/users/standing?subject=${subject}`))).limits[0].remaining).toBe(2);
});

test("runs that start after an erasure, and those of others, are untouched", async () => {
  const { user, key, signIn } = await publishDesk(stack, noteTaker);
  await runToRest(user, "before");
  await runToRest(await signIn("another"), "another's");
  await ok(key.post("/users/erase", { subject: "shopper" }));
  const later = await startChat(user, "after");
  for (const pass of [() => {}, () => laterSweep(stack)]) {
    await pass();
    expect(await itemsAt(key, "/runs")).toMatchObject([{ title: "after" }, { title: "another's" }]);
    expect(await itemsAt(key, "/collections/notes")).toMatchObject([
      { item: "after" },
      { item: "another's" },
    ]);
  }
  expect((await later.say("more")).message_count).toBe(4);
});

test("a turn that is under way makes no call, and sends no frame and no webhook", async () => {
  const [runner, receiver] = [onHold(), await mockServer()];
  const { loop, record, user, key, tools } = await publishDesk(stack, runner.handle);
  await loop.publish({ ...record, ...hookTo(receiver.url) });
  await openChat(user, "xanthe");
  const turn = await runner.next();
  const socket = await openSocket(user);
  await ok(key.post("/users/erase", { subject: "shopper" }));
  turn.answer({ say: "For xanthe.", ...calling("refund"), cost: 1 });
  await waitFor(async () => JSON.stringify(await stack.table("deliveries").rows()).includes("dropped"));
  expect([tools.requests, receiver.requests, socket.frames]).toEqual([[], [], []]);
  expect(await itemsAt(loop.admin, "/deliveries")).toEqual([]);

  await openChat(user);
  (await runner.next()).answer({ say: "Hello." });
  await deliveriesOf(loop);
  await socket.frame();
  await stack.sweep();
  expect(await tablesHolding(stack, "xanthe")).toEqual([]);
});

test.for(["steps", "collections"] as const)(
  "a write to %s that lands after the eraser has passed is never served, and goes too",
  async (table) => {
    const { user, key } = await publishDesk(stack, noteTaker);
    const late = gate();
    stack.aws.inject({ fn: "worker", table, action: "PutItem" }, late.fault, { times: Infinity });
    const { id } = await openChat(user, `late in ${table}`);
    await late.reached;
    await ok(key.post("/users/erase", { subject: "shopper" }));
    await waitFor(async () => {
      await laterSweep(stack);
      return !(await tablesHolding(stack, id)).includes("runs");
    });

    late.release();
    await waitFor(async () => (await tablesHolding(stack, `late in ${table}`)).includes(table));
    expect(await itemsAt(key, "/collections/notes")).toEqual([]);
    await stack.settle();
    await laterSweep(stack);
    expect(await tablesHolding(stack, `late in ${table}`, id)).toEqual([]);
  },
);

test("a start that was admitted before the erasure leaves nothing, not even its address", async () => {
  const { key, signIn } = await publishDesk(stack, noteTaker, { checked: true });
  const user = await signIn("shopper", { email: "wanda@example.com" });
  const late = gate();
  stack.aws.inject({ fn: "runs", table: "users", action: "PutItem" }, late.fault);
  const starting = ok(user.post("/runs", { input: "wanda" }));
  await late.reached;
  await ok(key.post("/users/erase", { subject: "shopper" }));
  await stack.sweep();
  late.release();
  expect(await outcome(user.get(`/runs/${(await starting).id}`))).toBe("404 not_found");
  await stack.settle();
  await laterSweep(stack);
  expect(await tablesHolding(stack, "wanda")).toEqual([]);
});

const tables = ["runs", "steps", "collections"];

test.each(tables)(
  "an erasure that is interrupted in %s, and then again and again, leaves nothing",
  async (first) => {
    const { key, subject } = await leaveTraces("viola");
    await ok(key.post("/users/erase", { subject }));
    await interruptEraser(stack, first, tables);
    await laterSweep(stack);
    expect(await tablesHolding(stack, "viola")).toEqual([]);
  },
);

test("what has expired is never served, and then is in no table", async () => {
  const traces = await leaveTraces("ursula", { retention: "2d" });
  stack.advanceClock(2 * day - hour);
  await stack.sweep();
  expect(await itemsAt(traces.key, "/runs")).toHaveLength(3);
  stack.advanceClock(hour);
  await expectNothingServed(traces);
  await stack.sweep();
  expect(await tablesHolding(stack, "ursula")).toEqual([]);
});

test("retention is the live version's, and counts from a run's last change", async () => {
  const { loop, record, key } = await publishDesk(stack, noteTaker);
  const [, active] = [await startChat(key, "idle tamsin"), await startChat(key, "active")];
  stack.advanceClock(2 * day);
  await active.say("still here");
  const retaining = { ...record, retention: "1d" };
  expect((await ok(loop.admin.post("/preview", retaining))).ends).toEqual([expect.stringContaining("1d")]);
  await loop.publish(retaining);
  for (const pass of [() => {}, () => stack.sweep()]) {
    await pass();
    expect(await itemsAt(key, "/runs")).toMatchObject([{ id: active.id }]);
    expect(await itemsAt(key, "/collections/notes")).toMatchObject([
      { item: "still here" },
      { item: "active" },
    ]);
  }
  expect(await tablesHolding(stack, "tamsin")).toEqual([]);

  await loop.publish(record);
  stack.advanceClock(2 * day);
  await stack.sweep();
  expect((await active.read()).message_count).toBe(4);
});

test.for(["23h", 30, "a month"])("a retention of %s is refused with its cause", async (retention) => {
  const { loop, record } = await publishDesk(stack, noteTaker);
  const { body } = await loop.admin.post("/publish", { ...record, retention });
  expect(body.problems).toMatchObject([
    { path: "retention", message: expect.stringMatching(/from 1d|as in 30d/) },
  ]);
});
