import type { ServerResponse } from "node:http";
import { describe, expect, test } from "vitest";
import {
  answering,
  calling,
  keysOf,
  openChat,
  publishDesk,
  startChat,
  textsOf,
  turnOf,
} from "../../../support/desk.ts";
import { ok, startStack, waitFor } from "../../../support/index.ts";
import { events } from "../../../support/mock-server.ts";
import { openSocket } from "../../../support/sockets.ts";

const stack = await startStack();
const eventStream = { "content-type": "text/event-stream; charset=utf-8" };
const streaming = (text: string) => (_request, response) =>
  void response.writeHead(200, eventStream).end(text);

/** A desk whose runner streams what the test writes, and an open page of its user's. */
async function liveDesk(options = {}) {
  const turns: { request; response: ServerResponse }[] = [];
  const desk = await publishDesk(
    stack,
    (request, response) => void turns.push({ request, response: response.writeHead(200, eventStream) }),
    options,
  );
  async function nextTurn() {
    const { request, response } = await waitFor(() => turns.shift());
    return {
      request,
      response,
      say: (say: string) => response.write(events({ say })),
      done: (more = {}) => response.end(events({ done: true, ...more })),
    };
  }
  const page = await openSocket(desk.user);
  return { ...desk, nextTurn, page, shows: (text: string) => waitFor(page.text, (shown) => shown === text) };
}

test("text reaches the user's pages as it comes, and nobody else's", async () => {
  const { user, signIn, nextTurn, page, shows } = await liveDesk();
  const stranger = await openSocket(await signIn("stranger"));
  const chat = await openChat(user);
  const turn = await nextTurn();
  turn.say("Hello");
  await shows("Hello");
  const late = await openSocket(user);
  turn.say(", you");
  await waitFor(late.text, (text) => text === "Hello, you");
  turn.done({ say: "!", cost: 2 });

  const { view, after } = await page.frame(({ view }) => view?.status === "waiting");
  expect(view).toEqual(await ok(user.get(`/runs/${chat.id}?after=${after}`)));
  expect(view).toMatchObject({ messages: [{ text: "Hello, you!" }], message_count: 2, cost: 2 });
  expect(stranger.frames).toEqual([]);
});

test("a JSON answer and the tool in use are pushed too", async () => {
  const { user } = await publishDesk(stack, answering(calling("find_order"), { say: "x".repeat(40_000) }));
  const page = await openSocket(user);
  const { revision } = await (await startChat(user)).read();
  await page.frame(({ view }) => view?.tool === "find_order");
  expect(await page.frame((frame) => frame.revision === revision)).toEqual({
    type: "change",
    run: expect.any(String),
    revision,
    after: 1,
  });
});

test("a stream that is cut is withdrawn, and tried again under its key", async () => {
  const { user, runner, nextTurn, shows } = await liveDesk();
  const chat = await openChat(user);
  const first = await nextTurn();
  first.say("Half a");
  await shows("Half a");
  first.response.end();
  await shows("");
  (await nextTurn()).done({ say: "Whole." });
  expect(textsOf(await chat.rest())).toEqual(["hello", "Whole."]);
  expect(new Set(keysOf(runner.requests)).size).toBe(1);
});

describe("a stop", () => {
  async function stopped(options = {}) {
    const desk = await liveDesk(options);
    const chat = await openChat(desk.user);
    const turn = await desk.nextTurn();
    turn.say("So far");
    await desk.shows("So far");
    // The header's mark follows the first frame by a moment.
    await waitFor(async () =>
      (await stack.table("runs").rows()).some(({ pk, doc }) => pk === chat.id && doc.includes("isStreaming")),
    );
    expect((await chat.stop()).body).toMatchObject({ status: "waiting", waiting_for: "message" });
    expect((await chat.read()).messages).toEqual([
      { role: "user", text: "hello", at: expect.any(String) },
      { role: "assistant", text: "So far", at: expect.any(String), stopped: true },
    ]);
    return { ...desk, chat, turn };
  }

  test("keeps the text so far, and hangs up on the runner", async () => {
    const { chat, turn, nextTurn } = await stopped();
    await waitFor(() => turn.response.destroyed);
    await ok(chat.send("more"));
    const next = await nextTurn();
    next.done();
    expect([turnOf(next.request), next.request.body.messages[1]]).toEqual([
      2,
      { role: "assistant", text: "So far" },
    ]);
  });

  test("is no way round a budget", async () => {
    const { chat, turn, page, tools } = await stopped({ limits: { per_subject_budget: "1/1d" } });
    turn.done({ say: ", and more", cost: 5, ...calling("refund") });
    expect(textsOf(await waitFor(chat.read, ({ cost }) => cost === 5))).toEqual(["hello", "So far"]);
    expect((await chat.send("more")).body.limit).toBe("per_subject_budget");
    expect([page.text(), tools.requests]).toEqual(["So far", []]);
  });
});

test("with the email check, text shows with its addresses whole, and the rest is held", async () => {
  const { user, nextTurn, page, shows, tools } = await liveDesk({ checked: true });
  const email = "split@example.com";
  const chat = await openChat(user, `I am ${email}`);
  const turn = await nextTurn();
  const [placeholder] = /\[email_\w+\]/.exec(turn.request.text);
  turn.say(`Writing to ${placeholder.slice(0, 9)}`);
  await waitFor(page.text);
  turn.say(`${placeholder.slice(9)} now.`);
  turn.done(calling("notify"));
  await shows(`Writing to ${email} now.`);
  expect(JSON.stringify(page.frames)).not.toContain("[email");

  expect(await chat.rest()).toMatchObject({ waiting_for: "email", message_count: 2 });
  expect(tools.requests).toEqual([]);
  await chat.say(email);
  await ok(chat.send(await stack.codeSentTo(email)));
  (await nextTurn()).done();
  expect(textsOf(await chat.rest())).toEqual([`I am ${email}`, `Writing to ${email} now.`]);
  expect(tools.requests).toHaveLength(1);
});

describe("a stream", async () => {
  const { user, runner } = await publishDesk(stack, answering({}));
  const runWith = async (text: string) => {
    runner.handle = streaming(text);
    return (await startChat(user)).read();
  };

  test("is read as servers really write it", async () => {
    const text =
      '\ufeff: ping\r\n\r\nevent: text\r\ndata:{"say":"a\\ud83d"}\r\n\r\ndata: {"say":\ndata: "\\ude00"}\n\ndata: {"say":null}\n\n';
    const last = 'data: {"done":true,"outputs":{"id":9007199254740993}} \n\ndata: [DONE]\n\n';
    expect(await runWith(text + last)).toMatchObject({
      messages: [{}, { text: "a😀" }],
      outputs: { id: "9007199254740993" },
    });
  });

  test.each([
    ["data that isn't JSON", "data: Hello\n\n", /not a JSON object/],
    ["another API's events", events({ choices: [] }), /"choices" in an event without "done"/],
    ["a number for say", events({ say: 1 }), /say is not text/],
    ["a bad last event", events({ say: "Hi" }, { done: true, calls: 1 }), /bad calls/],
    ["too much text", events({ say: "x".repeat(1024) }).repeat(257), /more than 256 KB/],
    ["a line without end", `data: ${"x".repeat(9 << 20)}`, /more than 8 MB/],
  ])("with %s ends the turn, and says why", async (_flaw, text, cause) => {
    expect(await runWith(text)).toMatchObject({
      message_count: 1,
      problem: { detail: expect.stringMatching(cause) },
    });
  });
});

test.for(["block", "erase"])("a reply is hung up on once its user meets a first %s", async (measure) => {
  const { user, key, nextTurn, shows } = await liveDesk();
  await openChat(user);
  const turn = await nextTurn();
  turn.say("Hello");
  await shows("Hello");
  await ok(key.post(`/users/${measure}`, { subject: "shopper" }));
  await expect.poll(() => turn.response.destroyed).toBe(true);
});
