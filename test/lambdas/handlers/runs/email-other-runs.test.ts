import { describe, expect, test } from "vitest";
import { minute } from "../../../../lambdas/rules/time.ts";
import { awaitCode, calling, otherThan, publishDesk, startChat } from "../../../support/desk.ts";
import { faults, ok, startStack } from "../../../support/index.ts";
import { laterSweep } from "../../../support/traces.ts";

const stack = await startStack();
/** "hello" is held for the check, "look" calls a tool, and all else is repeated. */
function runner({ body: { messages, query } }) {
  if (!messages) return { results: [query] };
  const { text, result } = messages.at(-1);
  if (text === "hello") return { outputs: "done" };
  return text === "look" ? calling("find_order") : { say: text ?? JSON.stringify(result) };
}
const desk = await publishDesk(stack, runner, { checked: true });
const lastSent = () => desk.runner.requests.at(-1).text;
let people = 0;
const someone = (claims = {}) => desk.signIn(`person${++people}`, claims);

describe("an address is known to all of its user's runs, and to no one else's", () => {
  const spelt = "it's ann lee shop example";
  const email = "ann_lee@shop.example";
  test.each([
    ["an earlier sign-in gave", async (sub) => startChat(await desk.signIn(sub, { email }), "hi")],
    ["a key gave", (subject) => startChat(desk.key, "hi", { subject, email })],
    ["was typed at the check", async (sub) => awaitCode(stack, await desk.signIn(sub), email)],
    [
      "no email could be sent to",
      async (sub) => {
        stack.aws.inject({ action: "SendEmail" }, faults.refuse("MessageRejected"));
        const reply = await (await startChat(await desk.signIn(sub))).send(email);
        expect(reply.body.code).toBe("mail_failed");
      },
    ],
  ])("one that %s", async (sub, makeKnown) => {
    const user = await desk.signIn(sub);
    const chat = await startChat(user, spelt);
    expect(lastSent()).toContain(spelt);
    await makeKnown(sub);
    await chat.say("and now?");
    expect(lastSent()).not.toContain("ann lee");
    expect(await ok(user.post("/search", { query: spelt }))).toEqual({ results: [spelt] });
    expect(lastSent()).not.toContain("ann lee");
  });
});

describe("a live code that turns up outside its check is hidden, and stops working", () => {
  test.each([
    ["a start", async (user, code) => (await startChat(user, `It is ${code}`)).read()],
    ["a start's object", async (user, code) => (await startChat(user, { [code]: [`${code}.`] })).read()],
    ["a message", async (user, code) => (await startChat(user, "hi")).say(code)],
    ["a search", (user, query) => ok(user.post("/search", { query })).then(() => "")],
    [
      "a tool's result",
      async (user, code) => {
        desk.tools.handle = () => ({ note: code });
        return (await startChat(user, "look")).read();
      },
    ],
  ])("%s", async (_place, expose) => {
    const user = await someone();
    const held = await awaitCode(stack, user);
    const shown = await expose(user, held.code);
    expect(lastSent() + JSON.stringify(shown)).not.toContain(held.code);
    expect((await held.read()).check.state).toBe("spent");
    expect((await held.send(held.code)).body.detail).toMatch(/outside this check.*Ask for a new one/);
    await ok(held.resend());
    expect(await held.say(await stack.codeSentTo(held.address, 2))).toMatchObject({ status: "completed" });
  });

  test("its own run, once the check is declined", async () => {
    const user = await someone();
    const chat = await awaitCode(stack, user);
    await ok(user.post(`/runs/${chat.id}/stop`));
    expect((await chat.say(`${otherThan(chat.code)} or ${chat.code}`)).messages.at(-1).text).toBe(
      `${otherThan(chat.code)} or [code]`,
    );
    await chat.say("hello");
    await ok(chat.send(chat.address));
    expect((await chat.send(chat.code)).body.code).toBe("code_wrong");
  });
});

test("other numbers, other users and a runner's own words neither withdraw a code nor point it out", async () => {
  const user = await someone();
  const held = await awaitCode(stack, user);
  const order = `Order ${otherThan(held.code)}`;
  expect(await (await startChat(user, order)).read()).toMatchObject({ title: order });
  expect(await (await startChat(await someone(), held.code)).read()).toMatchObject({ title: held.code });
  desk.runner.handle = () => ({ say: held.code });
  const run = await (await startChat(user, "Count to a million")).read();
  desk.runner.handle = runner;
  expect(run.messages.at(-1).text).toBe(held.code);
  expect(await held.say(held.code)).toMatchObject({ status: "completed" });
});

test("a code is also withdrawn once 10,000 other numbers have been shown not to be it", async () => {
  const user = await someone();
  const held = await awaitCode(stack, user);
  const numbers = Array.from({ length: 3000 }, (_, n) => otherThan(held.code, n)).join(" or ");
  // Each start is compared twice: as it is stored, and for its turn.
  await startChat(user, numbers);
  expect((await held.read()).check.state).toBe("live");
  await startChat(user, numbers);
  expect((await held.read()).check.state).toBe("spent");
});

describe("the user's item", () => {
  const itemOf = async ({ id }) => (await stack.table("users").rows()).filter(({ pk }) => pk === id);

  test("is written before the email, which doesn't go out without it", async () => {
    const user = await someone();
    const chat = await awaitCode(stack, user);
    stack.aws.inject({ table: "users", action: "PutItem" }, faults.error, { times: Infinity });
    expect((await chat.resend()).status).toBe(503);
    expect(await stack.inbox(chat.address)).toHaveLength(1);
  });

  test("keeps 10 addresses and the live codes, but no code's digits", async () => {
    const { loop, key, user } = await publishDesk(stack, runner, { checked: true });
    for (let n = 0; n < 11; n++)
      await startChat(key, "hi", { subject: "shopper", email: `a${n}@example.com` });
    await awaitCode(stack, user);
    stack.advanceClock(11 * minute);
    const { code, id } = await awaitCode(stack, user);
    const [{ doc }] = await itemOf(loop);
    expect(JSON.parse(doc)).toMatchObject({ addresses: { length: 10 }, codes: [{ runId: id }] });
    expect(doc).not.toMatch(new RegExp(`\\b${code}\\b`));
  });

  test("goes with its loop", async () => {
    const { loop, user } = await publishDesk(stack, runner, { checked: true });
    await awaitCode(stack, user);
    expect(await itemOf(loop)).toHaveLength(1);
    await ok(loop.admin.delete(""));
    await laterSweep(stack);
    expect(await itemOf(loop)).toEqual([]);
  });

  test("is never touched by a loop without the check", async () => {
    const plain = await publishDesk(stack, runner);
    const user = await plain.signIn("shopper", { email: "ann@shop.example" });
    const talk = async () => {
      await (await startChat(user, "hi")).say("and?");
      await ok(user.post("/search", { query: "boots" }));
    };
    expect((await stack.aws.record(talk, { table: "users" })).calls).toEqual([]);
  });
});
