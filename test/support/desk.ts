import { day } from "../../lambdas/rules/time.ts";
import { type Client, newAddress, ok } from "./client.ts";
import { openRecord } from "./loop.ts";
import { type MockHandler, type MockRequest, mockServer } from "./mock-server.ts";
import type { Stack } from "./stack.ts";
import { runToRest, waitFor, waitForRun } from "./wait.ts";

export const emailCheck = { checks: [{ kind: "user_verification", method: "email" }] };

/** Which of its run's turns a request to the runner is, counted from 1. */
export const turnOf = ({ headers }: MockRequest) => Number(/\d+$/.exec(`${headers["idempotency-key"]}`));

/** A runner that gives each run these answers in turn, and then the last one again. */
export const answering =
  (...answers: unknown[]): MockHandler =>
  (request) =>
    answers[Math.min(turnOf(request), answers.length) - 1];

/** A runner or tool that answers with these very bytes. */
export const sending =
  (status: number, body = "", headers = {}): MockHandler =>
  (_request, response) =>
    void response.writeHead(status, headers).end(body);

export const calling = (tool: string, args: object = {}) => ({ calls: [{ tool, arguments: args }] });
export const withKey = (key: string) => ({ headers: { "idempotency-key": key } });
export const keysOf = (requests: MockRequest[]) => requests.map(({ headers }) => headers["idempotency-key"]);

export const textsOf = ({ messages }: { messages: { text: string }[] }) => messages.map(({ text }) => text);

/** The ids on the first page of a list of runs. */
export async function listedIds(caller: Client, query = "") {
  const { items } = await ok(caller.get(`/runs?${query}`));
  return items.map(({ id }: { id: string }) => id);
}

/** Moves the clock to the start of a UTC day, so that no test of a daily count meets midnight. */
export const toNextDay = (stack: Stack) => stack.advanceClock(day - (stack.now() % day));

function toolsAt(url: string, isChecked: boolean, refund?: object) {
  const order = { type: "string" };
  const ofOrder = { type: "object", properties: { order }, additionalProperties: false };
  const bound = { parameters: { type: "object", properties: { order, to: order }, required: ["to"] } };
  const tools = [
    { name: "find_order", description: "Finds an order.", effect: "read", parameters: ofOrder },
    { name: "refund" },
    { name: "notify", effect: "send" },
    { name: "send_receipt", effect: "send", ...bound, bind: { to: "user.email" } },
    { name: "my_orders", effect: "read", ...bound, bind: { to: "user.email" } },
  ];
  return tools
    .filter(({ bind }) => isChecked || !bind)
    .map((tool) => ({ ...tool, ...(tool.name === "refund" && refund), url: `${url}/${tool.name}` }));
}

interface DeskOptions {
  checked?: boolean;
  limits?: Record<string, string>;
  dailyTurns?: number;
  concurrency?: number;
  /** More for `identity`, such as `claims`. */
  identity?: object;
  /** More for the refund tool, such as `confirm`. */
  refund?: object;
}

/** A `signed_assertion` loop with a mock `runner`, mock `tools` and two collections, a `user` and a `key`. */
export async function publishDesk(stack: Stack, handle: MockHandler, options: DeskOptions = {}) {
  const { checked = false, limits, dailyTurns, concurrency, identity, refund } = options;
  const [runner, tools] = await Promise.all([mockServer(handle), mockServer(() => ({ done: true }))]);
  const record = openRecord("signed_assertion", {
    name: "Returns desk",
    runner: { url: `${runner.url}/turn`, daily_turns: dailyTurns, concurrency },
    tools: toolsAt(tools.url, checked, refund),
    collections: ["returns", "notes"],
    ...(checked && emailCheck),
  });
  Object.assign(record.identity, identity);
  Object.assign(record.identity.limits, limits);
  const loop = await stack.publishLoop(record);
  const [secret, key] = await Promise.all([loop.secret(), loop.mintKey()]);
  /** Each user has a network address of their own, unless given one. */
  const signIn = async (sub = "shopper", claims = {}, from = newAddress()) =>
    loop.signIn({ assertion: await loop.assertion({ sub, ...claims }, secret) }, { from });
  return { loop, record, runner, tools, key, signIn, user: await signIn() };
}

/** What a caller can do with one run. */
export function chatOf(caller: Client, id: string) {
  const run = caller.under(`/runs/${id}`);
  const chat = {
    id,
    read: () => ok(run.get()),
    rest: () => waitForRun(caller, id),
    send: (text: string, meantFor?: string, key?: string) =>
      run.post("/messages", { text, for: meantFor }, key ? withKey(key) : {}),
    /** Sends a message that must be taken, and gives the run once it has stopped working. */
    say: (text: string) => ok(chat.send(text)).then(() => chat.rest()),
    resend: () => run.post("/resend"),
    confirm: ({ id }: { id: string }, approve = true) => run.post("/confirm", { id, approve }),
    retry: () => run.post("/retry"),
    stop: () => run.post("/stop"),
    cancel: () => run.post("/cancel"),
  };
  return chat;
}

/** Starts a run, and doesn't wait for it. */
export async function openChat(caller: Client, input: unknown = "hello", more: object = {}) {
  return chatOf(caller, (await ok(caller.post("/runs", { input, ...more }))).id);
}

/** Moves the clock on in strides, through every back-off, until the run stops working. */
export function outwait(stack: Stack, chat: ReturnType<typeof chatOf>, strideMs = 10_000) {
  return waitFor(
    async () => {
      const run = await chat.read();
      if (run.status === "working") stack.advanceClock(strideMs);
      return run;
    },
    ({ status }) => status !== "working",
  );
}

/** A runner or tool that answers each request only when the test says. */
export function onHold() {
  const waiting: { request: MockRequest; answer(value: unknown): void }[] = [];
  const handle: MockHandler = (request) => new Promise((answer) => waiting.push({ request, answer }));
  return {
    handle,
    waiting,
    next: async () => (await waitFor(() => waiting.shift())) as (typeof waiting)[number],
  };
}

/** Starts a run, and waits until it stops working. */
export async function startChat(caller: Client, input: unknown = "hello", more: object = {}) {
  return chatOf(caller, (await runToRest(caller, input, more)).id);
}

let mailboxes = 0;
export const newMailbox = () => `shopper${++mailboxes}@example.com`;

/** Takes a run that is held at its first turn as far as the wait for a code. */
export async function awaitCode(stack: Stack, caller: Client, address = newMailbox()) {
  const chat = await startChat(caller);
  await ok(chat.send(address, "email"));
  return { ...chat, address, code: await stack.codeSentTo(address) };
}

/** A code that is not this one, and differs for each `nth`. */
export const otherThan = (code: string, nth = 0) => String((Number(code) + nth + 1) % 1e6).padStart(6, "0");
