// What an owner takes away is gone at once, for open runs too.

import { describe, expect, test } from "vitest";
import { minute } from "../../../../lambdas/rules/time.ts";
import {
  answering,
  calling,
  chatOf,
  emailCheck,
  listedIds,
  onHold,
  openChat,
  publishDesk,
  startChat,
} from "../../../support/desk.ts";
import { ok, startStack, waitFor } from "../../../support/index.ts";
import { atOnce } from "../../../support/outcomes.ts";

const stack = await startStack();
const without = (record, name) => ({ ...record, tools: record.tools.filter((tool) => tool.name !== name) });

describe("a publish", () => {
  test("that removes a tool stops its calls, even the rest of an answer's", async () => {
    const tool = onHold();
    const both = { calls: [{ tool: "find_order" }, { tool: "refund" }] };
    const { loop, record, user, runner, tools } = await publishDesk(stack, answering(both, {}));
    tools.handle = tool.handle;
    const chat = await openChat(user);
    const { answer } = await tool.next();
    await loop.publish(without(record, "refund"));
    answer({});
    expect(await chat.rest()).toMatchObject({ version: 1, waiting_for: "message" });
    const { messages, tools: offered } = runner.requests[1].body;
    expect(messages.at(-1).result.error).toMatch(/no tool "refund"/);
    expect([offered.map(({ name }) => name), tools.requests.length]).toEqual([["find_order", "notify"], 1]);
  });

  test("that comes after a call is recorded still stops it", async () => {
    const { loop, record, user, tools } = await publishDesk(stack, answering(calling("refund"), {}));
    const isRecording = ({ table, input }) => table === "runs" && /"tool":"refund"/.test(input.Item?.doc.S);
    stack.aws.inject(isRecording, (_call, { perform }) =>
      loop.publish(without(record, "refund")).then(perform),
    );
    await startChat(user);
    expect(tools.requests).toEqual([]);
  });

  test("that adds the email check holds and masks an open chat, at the sign-in's address", async () => {
    const { loop, record, signIn, runner, tools } = await publishDesk(
      stack,
      answering({}, calling("refund"), {}),
    );
    const email = "gained@example.com";
    const chat = await startChat(await signIn("shopper", { email }), `I am ${email}`);
    await loop.publish({ ...record, ...emailCheck });
    expect(await chat.say("Refund it")).toMatchObject({ waiting_for: "code", check: { sent_to: email } });
    expect([runner.requests[1].text.includes(email), tools.requests]).toEqual([false, []]);
    await chat.say(await stack.codeSentTo(email));
    expect(tools.requests).toHaveLength(1);
  });

  test("that adds the check in mid-turn holds that turn's outputs", async () => {
    const model = onHold();
    const { loop, record, user } = await publishDesk(stack, model.handle);
    const chat = await openChat(user);
    const { answer } = await model.next();
    await loop.publish({ ...record, ...emailCheck });
    answer({ outputs: 1 });
    expect(await chat.rest()).toMatchObject({ waiting_for: "email", outputs: null });
  });

  test("that drops the check, or moves the runner, changes neither for an open chat", async () => {
    const { loop, record, user } = await publishDesk(stack, answering({}, { outputs: 1 }), { checked: true });
    const chat = await startChat(user);
    await loop.publish({ ...record, checks: [], tools: [], runner: { url: "http://127.0.0.1:9/" } });
    expect(await chat.say("more")).toMatchObject({ waiting_for: "email" });
  });
});

describe("cancelling a loop's runs", () => {
  test("ends the open ones at once, lets none make another request, and spares later ones", async () => {
    const model = onHold();
    const { loop, user, key, runner, tools } = await publishDesk(stack, answering({}), { concurrency: 2 });
    const idle = await startChat(user);
    runner.handle = model.handle;
    const chats = [idle, ...(await atOnce(6, () => openChat(key)))];
    await waitFor(() => model.waiting.length === 2);

    expect((await loop.admin.post("/runs/cancel")).status).toBe(202);
    for (const chat of chats) expect((await chat.read()).failure.code).toBe("cancelled");
    expect([await listedIds(key, "status=working"), await listedIds(key, "status=waiting")]).toEqual([
      [],
      [],
    ]);
    expect((await idle.send("more")).body.code).toBe("conflict");
    for (const { answer } of model.waiting) answer(calling("notify"));
    await stack.settle();
    expect([runner.requests.length, tools.requests.length]).toEqual([3, 0]);

    runner.handle = answering({});
    const later = await startChat(key);
    await stack.sweep();
    expect([(await listedIds(key, "status=failed")).length, await listedIds(key, "status=waiting")]).toEqual([
      7,
      [later.id],
    ]);

    // Once every run is stored as ended, the head is rid of the closure.
    stack.advanceClock(3 * minute);
    await stack.sweep();
    const rows = (await stack.table("loops").rows()).filter(({ pk, sk }) => pk === loop.id || sk === loop.id);
    expect(JSON.stringify(rows)).not.toMatch(/closures|closing/);
    expect((await idle.read()).failure.code).toBe("cancelled");
  });

  test("with before_version ends only those on older versions, and is audited", async () => {
    const { loop, record, user } = await publishDesk(stack, answering({}));
    const old = await startChat(user);
    await loop.publish({ ...record, name: "Second" });
    const current = await startChat(user);
    await ok(loop.admin.post("/runs/cancel", { before_version: 2 }));
    expect([(await old.read()).status, (await current.read()).status]).toEqual(["failed", "waiting"]);
    const { items } = await ok(loop.owner.get(`/accounts/${loop.accountId}/audit`));
    expect(items[0]).toMatchObject({ action: "runs_cancelled", loop_id: loop.id });
  });
});

describe("revoking a key", () => {
  async function backlog() {
    const model = onHold();
    const desk = await publishDesk(stack, model.handle, { concurrency: 2 });
    const batchKey = await desk.loop.mintKey();
    const chats = await atOnce(35, async () => chatOf(desk.key, (await openChat(batchKey)).id));
    await waitFor(() => model.waiting.length === 2);
    async function revoke(query = "") {
      await ok(desk.loop.admin.delete(`/keys/${batchKey.id}${query}`));
      const send = { ...calling("notify"), outputs: 1 };
      desk.runner.handle = () => send;
      for (const { answer } of model.waiting) answer(send);
    }
    return { ...desk, chats, revoke };
  }

  test("ends its queued runs, and none of their calls goes out", async () => {
    const { chats, revoke, runner, tools } = await backlog();
    await revoke();
    for (const chat of chats) expect((await chat.read()).failure.code).toBe("key_revoked");
    await stack.settle();
    expect([runner.requests.length, tools.requests.length]).toEqual([2, 0]);
  });

  test("with keep_runs leaves them going", async () => {
    const { chats, revoke, tools } = await backlog();
    await revoke("?keep_runs=true");
    for (const chat of chats) expect((await chat.rest()).status).toBe("completed");
    expect(tools.requests).toHaveLength(35);
  });

  test("spares a run in which a user or another key has spoken", async () => {
    const { loop, user, key } = await publishDesk(stack, answering({}));
    const doomed = await loop.mintKey();
    const ids = (await atOnce(3, () => startChat(doomed, "hello", { subject: "shopper" }))).map(
      ({ id }) => id,
    );
    for (const [index, speaker] of [user, key, doomed].entries())
      await chatOf(speaker, ids[index]).say("more");
    await ok(loop.admin.delete(`/keys/${doomed.id}`));
    const runs = await Promise.all(ids.map((id) => chatOf(key, id).read()));
    expect(runs.map(({ status }) => status)).toEqual(["waiting", "waiting", "failed"]);
  });
});
