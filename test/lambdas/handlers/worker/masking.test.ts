import { expect, test } from "vitest";
import { publishDesk, startChat, turnOf } from "../../../support/desk.ts";
import { ok, startStack } from "../../../support/index.ts";

const stack = await startStack();
const gated = () => ({ calls: [{ id: "1", tool: "refund", arguments: { order: "7" } }] });
const desk = await publishDesk(stack, gated, { checked: true });

test("what a runner passes on from one tool reaches the next as it was, and it reads none of it", async () => {
  const found = (request) => request.body.messages.find(({ role }) => role === "tool").result;
  const passOn = (request) => ({
    calls: [{ id: "2", tool: "find_order", arguments: { order: JSON.stringify(found(request)) } }],
  });
  desk.runner.handle = (request) => [gated, passOn][turnOf(request) - 1]?.(request) ?? { say: "Done" };
  const chat = await startChat(await desk.signIn("buyer"), "I am okafor sons shop example");
  const firstRequest = desk.runner.requests.length;
  await ok(chat.send("okafor&sons\u200e@shop.example"));
  const code = await stack.codeSentTo("okafor&sons@shop.example");
  const result = { "Ann@x.example": `9400${code}88`, "ann@x.example": code, to: "okafor&sons@shop.example" };
  desk.tools.handle = () => result;
  await ok(chat.send(code.replace(/\d/g, (digit) => String.fromCharCode(0x660 + Number(digit)))));
  await chat.rest();

  expect(JSON.parse(desk.tools.requests.at(-1).body.arguments.order)).toEqual(result);
  const sent = desk.runner.requests
    .slice(firstRequest)
    .map(({ text }) => text)
    .join();
  expect(sent).toContain(`9400${code}88`);
  expect(sent).not.toMatch(new RegExp(`okafor|sons|x\\.example|"${code}`));
});

test("a sign-in's list of one address gets the code", async () => {
  desk.runner.handle = gated;
  const chat = await startChat(await desk.signIn("listed", { email: ["listed@shop.example"] }), "hello");
  expect(await chat.read()).toMatchObject({ waiting_for: "code" });
  desk.runner.handle = () => ({ outputs: "done" });
  expect(await chat.say(await stack.codeSentTo("listed@shop.example"))).toMatchObject({ outputs: "done" });
});

test.each([[["a@shop.example", "b@shop.example"]], [{ work: "a@shop.example" }], [7], [false]])(
  "with %j as the sign-in's email, no address can be proved",
  async (email) => {
    desk.runner.handle = gated;
    const chat = await startChat(await desk.signIn(`odd ${email}`, { email }), "hello");
    expect(await chat.read()).toMatchObject({ status: "failed", failure: { code: "email_unproved" } });
  },
);
