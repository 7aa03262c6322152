import { describe, expect, test } from "vitest";
import {
  answering,
  awaitCode,
  calling,
  keysOf,
  onHold,
  openChat,
  publishDesk,
  sending,
  startChat,
  textsOf,
} from "../../../support/desk.ts";
import { ok, startStack, waitFor } from "../../../support/index.ts";

const stack = await startStack();
const twoCalls = {
  say: "On it.",
  calls: [{ tool: "refund", arguments: { order: "A1" } }, { tool: "notify" }],
  outputs: 1,
};

describe("a stop", () => {
  test("abandons the turn, whose late answer does nothing but cost", async () => {
    const model = onHold();
    const { user, runner, tools } = await publishDesk(stack, model.handle);
    const chat = await openChat(user);
    const late = await model.next();
    expect((await chat.stop()).body).toMatchObject({ status: "waiting", waiting_for: "message" });
    await ok(chat.send("Something else"));
    (await model.next()).answer({ say: "Sure.", cost: 1 });
    await chat.rest();
    late.answer({ ...twoCalls, cost: 2 });
    await stack.settle();
    const run = await chat.read();
    expect(run).toMatchObject({ status: "waiting", cost: 3 });
    expect(textsOf(run)).toEqual(["hello", "Something else", "Sure."]);
    expect([new Set(keysOf(runner.requests)).size, tools.requests.length]).toEqual([2, 0]);
  });

  test("starts no further call, and hides none that was under way", async () => {
    const tool = onHold();
    const { loop, user, runner, tools } = await publishDesk(stack, answering(twoCalls, {}));
    tools.handle = tool.handle;
    const chat = await openChat(user);
    const { answer } = await tool.next();
    expect((await chat.read()).tool).toBe("refund");
    await ok(chat.stop());
    const statuses = async () =>
      (await ok(loop.admin.get(`/runs/${chat.id}`))).tool_calls.map(({ status }) => status);
    expect(await statuses()).toEqual(["unknown", "not_made"]);

    answer({ refunded: true });
    await stack.settle();
    expect(await statuses()).toEqual(["succeeded", "not_made"]);
    expect(await chat.say("What happened?")).toMatchObject({ status: "waiting", outputs: null, tool: null });
    expect(runner.requests[1].body.messages.slice(2, 4).map(({ result }) => result)).toEqual([
      { refunded: true },
      { error: expect.stringMatching(/not called.*stopped/) },
    ]);
    expect(tools.requests).toHaveLength(1);
  });

  test("ends the attempts at a runner that is down", async () => {
    const { user, runner } = await publishDesk(stack, sending(503, "", { "retry-after": "30" }));
    const chat = await openChat(user);
    await waitFor(() => runner.requests.length);
    await ok(chat.stop());
    stack.advanceClock(60_000);
    await stack.sweep();
    expect(await chat.read()).toMatchObject({ waiting_for: "message", problem: null });
    expect(runner.requests).toHaveLength(1);
  });

  test.each([
    ["calls", twoCalls, 2],
    ["outputs alone", { say: "On it.", outputs: 1 }, 1],
  ])(
    "declines the email check for an answer with %s, and the runner is told",
    async (_held, held, results) => {
      const { user, runner, tools } = await publishDesk(stack, answering(held, { say: "As you wish." }), {
        checked: true,
      });
      const chat = await awaitCode(stack, user);
      await ok(chat.stop());
      expect((await chat.send(chat.code, "code")).body.code).toBe("conflict");
      const run = await chat.say("No thanks");
      expect(textsOf(run)).toEqual(["hello", "No thanks", "As you wish."]);
      const [, { text, calls }, ...rest] = runner.requests[1].body.messages;
      expect([text, calls.length, tools.requests]).toEqual(["", results, []]);
      expect(rest.slice(0, -1)).toMatchObject(
        calls.map(({ id }) => ({ call_id: id, result: { error: expect.stringMatching(/declined/) } })),
      );
    },
  );

  test("changes nothing in a run that is waiting, and is refused by one that has ended", async () => {
    const chat = await startChat((await publishDesk(stack, answering({}, { outputs: 1 }))).user);
    const before = await chat.read();
    await ok(chat.stop());
    expect(await chat.read()).toEqual(before);
    await chat.say("more");
    expect((await chat.stop()).body.code).toBe("conflict");
  });
});

test("a cancel keeps the result of a call that was under way", async () => {
  const tool = onHold();
  const { loop, user, tools } = await publishDesk(stack, answering(calling("refund")));
  tools.handle = tool.handle;
  const chat = await openChat(user);
  const { answer } = await tool.next();
  await ok(chat.cancel());
  answer({ refunded: true });
  const read = () => ok(loop.admin.get(`/runs/${chat.id}`));
  const run = await waitFor(read, ({ tool_calls }) => tool_calls[0].status === "succeeded");
  expect(run).toMatchObject({ failure: { code: "cancelled" }, tool_calls: [{ result: { refunded: true } }] });
});
