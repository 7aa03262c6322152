import { describe, expect, test } from "vitest";
import {
  answering,
  calling,
  chatOf,
  onHold,
  openChat,
  publishDesk,
  startChat,
  textsOf,
} from "../../../support/desk.ts";
import { faults, gate, ok, startStack } from "../../../support/index.ts";
import { atOnce, tally } from "../../../support/outcomes.ts";

const stack = await startStack();
const desk = await publishDesk(stack, answering({ say: "Go on." }));

/** A run whose runner has been asked, and answers only when the test says so. */
async function midTurn() {
  const model = onHold();
  const { user, tools } = await publishDesk(stack, model.handle);
  return { tools, chat: await openChat(user), answer: (await model.next()).answer };
}

describe("a message", () => {
  test("gives the runner another turn", async () => {
    const chat = await startChat(desk.user);
    expect(await chat.read()).toMatchObject({ status: "waiting", waiting_for: "message", outputs: null });
    expect(await chat.send("more", "message")).toMatchObject({ status: 202, body: { status: "working" } });
    expect(textsOf(await chat.rest())).toEqual(["hello", "Go on.", "more", "Go on."]);
  });

  test("is a conflict if it was meant for something else, or the run isn't waiting", async () => {
    const waiting = await startChat(desk.user);
    expect((await waiting.send("123456", "code")).body.detail).toMatch(/waiting for a message/);
    expect((await waiting.resend()).body.code).toBe("conflict");
    const { chat, answer } = await midTurn();
    expect((await chat.send("more")).body).toMatchObject({
      code: "conflict",
      detail: expect.stringMatching(/still working/),
    });
    answer({ outputs: 1 });
    expect(textsOf(await chat.rest())).toEqual(["hello"]);
    expect((await chat.send("more")).body.detail).toMatch(/has completed/);
    expect((await chat.cancel()).body.code).toBe("conflict");
  });

  test("that races others is either taken or refused, never lost", async () => {
    const chat = await startChat(desk.user);
    const replies = await atOnce(12, (n) => chat.send(`racer ${n}`));
    const taken = replies.flatMap(({ status }, n) => (status === 202 ? [`racer ${n}`] : []));
    expect(await tally(replies)).toEqual({ 202: taken.length, "409 conflict": 12 - taken.length });
    const heard = textsOf(await chat.rest()).filter((text) => text.startsWith("racer"));
    expect(heard.sort()).toEqual(taken.sort());
  });

  test("is taken once if the store's answer is lost", async () => {
    const chat = await startChat(desk.user);
    const lost = stack.aws.inject({ fn: "runs", table: "runs", action: "PutItem" }, faults.lostResponse);
    expect(textsOf(await chat.say("more"))).toEqual(["hello", "Go on.", "more", "Go on."]);
    expect(lost.hits).toBe(1);
  });

  test("is refused once the run would pass 300 KB, and the run stays usable", async () => {
    const chat = await startChat(desk.user);
    const long = "x".repeat(32_768);
    expect((await chat.send(`${long}x`)).body.code).toBe("too_large");
    for (let count = 0; count < 9; count++) await chat.say(long);
    expect((await chat.send(long)).body).toMatchObject({
      status: 413,
      detail: expect.stringMatching(/300 KB/),
    });
    expect(await chat.say("short")).toMatchObject({ status: "waiting" });
  });
});

describe("an Idempotency-Key on a message", () => {
  test("gives every repeat the first result, and takes one turn", async () => {
    const chat = await startChat(desk.user);
    const replies = await atOnce(20, () => chat.send("more", "message", "k"));
    await chat.rest();
    replies.push(await chat.send("more", "message", "k"));
    expect(await tally(replies)).toEqual({ 202: 21 });
    expect(new Set(replies.map(({ text }) => text)).size).toBe(1);
    expect((await chat.send("other", "message", "k")).body.code).toBe("conflict");
    expect(textsOf(await chat.rest())).toEqual(["hello", "Go on.", "more", "Go on."]);
  });

  test("queues a message that was stored but never queued", async () => {
    const chat = await startChat(desk.user);
    const outage = stack.aws.inject({ action: "SendMessage" }, faults.error, { times: Infinity });
    expect((await chat.send("more", "message", "k")).status).toBe(202);
    expect(outage.hits).toBeGreaterThan(0);
    outage.remove();
    await ok(chat.send("more", "message", "k"));
    expect(textsOf(await chat.rest())).toHaveLength(4);
  });
});

describe("who may write to a run", () => {
  test("a user to their own, a key to those started by key, and a person to their own chats", async () => {
    const callers = {
      user: desk.user,
      stranger: await desk.signIn("stranger"),
      key: desk.key,
      console: desk.loop.admin,
    };
    async function writersOf({ id }) {
      const writers = [];
      for (const [name, caller] of Object.entries(callers)) {
        const { status } = await chatOf(caller, id).stop();
        expect([202, 404]).toContain(status);
        if (status === 202) writers.push(name);
      }
      return writers;
    }
    expect(await writersOf(await startChat(desk.user))).toEqual(["user"]);
    expect(await writersOf(await startChat(desk.key))).toEqual(["key"]);
    expect(await writersOf(await startChat(desk.key, "hi", { subject: "shopper" }))).toEqual(["user", "key"]);
    expect(await writersOf(await startChat(desk.loop.admin))).toEqual(["console"]);
  });

  test("an owner may also cancel anyone's, and a member may not", async () => {
    const member = await stack.person("member");
    await desk.loop.addMember(member);
    const chat = await startChat(desk.user);
    expect((await chatOf(member.under(`/loops/${desk.loop.id}`), chat.id).cancel()).body.code).toBe(
      "not_found",
    );
    expect((await chatOf(desk.loop.admin, chat.id).cancel()).status).toBe(202);
    expect((await chat.read()).failure.code).toBe("cancelled");
  });
});

describe("cancelling", () => {
  const cancelled = { status: "failed", waiting_for: null, failure: { code: "cancelled" } };

  test("ends a waiting run, and may be repeated", async () => {
    const chat = await startChat(desk.user);
    expect(await tally(await atOnce(3, chat.cancel))).toEqual({ 202: 3 });
    expect(await chat.read()).toMatchObject(cancelled);
    expect((await chat.send("more")).body.code).toBe("conflict");
  });

  test("in mid-turn leaves the runner's answer undone", async () => {
    const { chat, answer, tools } = await midTurn();
    await ok(chat.cancel());
    answer({ ...calling("refund"), say: "Refunded.", outputs: 1 });
    await stack.settle();
    expect(await chat.read()).toMatchObject({ ...cancelled, outputs: null, messages: [{ text: "hello" }] });
    expect(tools.requests).toEqual([]);
  });

  test("between two attempts at a tool stops the second", async () => {
    const { user, tools } = await publishDesk(stack, answering(calling("refund")));
    const afterAttempt = gate();
    tools.handle = (_request, response) => {
      // The attempt is stored, but the worker hears so only once the run has been cancelled.
      stack.aws.inject(
        { fn: "worker", table: "runs", action: "PutItem" },
        async (call, { perform, kill }) => {
          const stored = await perform();
          return afterAttempt.fault(call, { perform: async () => stored, kill });
        },
      );
      response.writeHead(503).end();
    };
    const { id } = await ok(user.post("/runs", { input: "hello" }));
    await afterAttempt.reached;
    await ok(chatOf(user, id).cancel());
    afterAttempt.release();
    await stack.settle();
    expect(tools.requests).toHaveLength(1);
  });
});
