import { expect, test } from "vitest";
import { rewriteText } from "../../../../lambdas/rules/json.ts";
import { awaitCode, emailCheck, otherThan, publishDesk, startChat, turnOf } from "../../../support/desk.ts";
import { ok, startStack } from "../../../support/index.ts";
import { events } from "../../../support/mock-server.ts";
import { fc } from "../../../support/seeded.ts";

const stack = await startStack();
const desk = await publishDesk(stack, () => ({}), { checked: true });

// Scripts are written with holes, since a run's addresses and codes are known only once it is under way.
const holes = {
  "<address>": ({ address }) => address,
  "<capitals>": ({ address }) => address.toUpperCase(),
  "<url>": ({ address }) => `?to=${encodeURIComponent(address)}`,
  "<html>": ({ address }) => address.replace("@", "&#64;"),
  "<stranger>": () => "Privát.Mailbox@Bücher.example",
  "<code>": ({ codes }) => codes.at(-1) ?? "",
  "<spaced code>": ({ codes }) => codes.at(-1)?.replace(/.../, "$& ") ?? "",
  "<first code>": ({ codes }) => codes[0] ?? "",
};
const hole = fc.constantFrom(...Object.keys(holes));
const noise = fc.oneof(fc.string({ maxLength: 4 }), fc.string({ unit: "grapheme", maxLength: 3 }));
const text = fc
  .array(fc.tuple(noise, hole), { minLength: 1, maxLength: 3 })
  .map((parts) => parts.flat().join(""))
  // A code that runs into other digits is part of a longer number.
  .map((each) => each.replace(/<[a-z ]*code>/g, "($&)"));
const object = fc.dictionary(text, fc.oneof(text, fc.array(text, { maxLength: 2 })), {
  maxKeys: 2,
  noNullPrototype: true,
});
const tool = fc.oneof(
  fc.constant("find_order"),
  fc.constantFrom("refund", "notify", "send_receipt", "my_orders"),
);
const rarely = (arbitrary) =>
  fc.oneof({ arbitrary, weight: 1 }, { arbitrary: fc.constant(undefined), weight: 6 });
const answer = fc.record({
  say: text,
  calls: fc.array(
    fc.record({ id: fc.uuid(), tool, arguments: fc.oneof(fc.record({ order: text }), object) }),
    {
      maxLength: 2,
    },
  ),
  writes: rarely(object.map((item) => [{ collection: "notes", item }])),
  outputs: rarely(object),
});
const script = fc.record({
  addressFrom: fc.constantFrom("assertion", "chat", "correction"),
  subject: fc.constantFrom("shopper", "<address>"),
  input: fc.oneof(text, object),
  messages: fc.array(text, { minLength: 1, maxLength: 2 }),
  answers: fc.array(answer, { minLength: 1, maxLength: 4 }),
  results: fc.array(fc.tuple(fc.constantFrom(200, 400), fc.oneof(text, object)), {
    minLength: 1,
    maxLength: 3,
  }),
});

async function expectNoGatedEffect(chat) {
  const calls = desk.tools.requests.filter(({ body }) => body.run_id === chat.id);
  expect(calls.filter(({ path }) => path !== "/find_order")).toEqual([]);
  expect((await desk.key.get("/collections/notes?limit=10")).text).not.toContain(chat.id);
  expect((await chat.read()).outputs).toBeNull();
}

let scripts = 0;

/** Plays a script to its end, and gives the run and the codes that were mailed on the way. */
async function play({ addressFrom, subject, input, messages, answers, results }) {
  const known = { address: `mailbox${++scripts}@example.com`, codes: [] };
  const fill = (value) =>
    rewriteText(value, (each) => each.replace(/<[a-z ]+>/g, (name) => holes[name]?.(known) ?? name));
  desk.runner.handle = (request) =>
    fill(answers[turnOf(request) - 1] ?? { say: request.body.messages[0].text });
  desk.tools.handle = (_request, response) => {
    const [status, body] = results[desk.tools.requests.length % results.length];
    response.statusCode = status;
    return fill(body);
  };
  const user = await desk.signIn(fill(subject), addressFrom === "assertion" ? { email: known.address } : {});
  const chat = await startChat(user, fill({ input }).input || "hello");

  async function prove() {
    if (addressFrom === "correction") {
      await ok(chat.send(`x${known.address}`));
      known.codes.push(await stack.codeSentTo(`x${known.address}`));
    }
    if (addressFrom !== "assertion") await ok(chat.send(known.address));
    const code = await stack.codeSentTo(known.address);
    known.codes.push(code);
    expect((await chat.send(otherThan(code), "code", "wrong")).body.code).toBe("code_wrong");
    await expectNoGatedEffect(chat);
    await ok(chat.send(code, "code", "right"));
  }

  const unsent = [...messages];
  for (let run = await chat.read(); run.status === "waiting"; run = await chat.rest()) {
    if (run.waiting_for !== "message") {
      await prove();
    } else if (unsent.length > 0) {
      await ok(chat.send(`So ${fill(unsent.shift())}`, "message", `${unsent.length}`));
    } else {
      break;
    }
  }
  if (known.codes.length === 0) await expectNoGatedEffect(chat);
  return { codes: known.codes, run: await chat.read() };
}

test("no address or code reaches the runner or the log, no code joins the conversation, and nothing gated precedes the proof", async () => {
  await fc.assert(
    fc.asyncProperty(script, async (played) => {
      const firstRequest = desk.runner.requests.length;
      const firstLine = stack.logs.length;
      const { codes, run } = await play(played);
      const sent = JSON.stringify(desk.runner.requests.slice(firstRequest));
      const logged = JSON.stringify(stack.logs.slice(firstLine));
      expect(sent + logged).not.toMatch(/mailbox|example\.com|bücher/i);
      // Six digits inside a longer number, such as a time, are chance.
      for (const code of codes) {
        expect(sent + logged + JSON.stringify(run.messages)).not.toMatch(
          new RegExp(`(?<!\\d)${code.replace(/.../, "$& ?")}(?!\\d)`),
        );
      }
    }),
    { numRuns: 25, endOnFailure: true },
  );
  const seen = desk.runner.requests.map(({ text }) => text).join();
  expect(seen).toMatch(/\[code\]/);
  expect(new Set(desk.tools.requests.map(({ path }) => path)).size).toBe(5);
});

const spelling = fc.record({
  gaps: fc.array(fc.constantFrom(" ", ".", "\\_", "**", " - ", "\u200e", "&#46;", "%20", ", "), {
    minLength: 3,
    maxLength: 3,
  }),
  at: fc.constantFrom("@", " @ ", " at ", " (at) ", "＠", "%40", "&#64;", " "),
  zero: fc.constantFrom(0x30, 0x660, 0x966, 0xff10),
  between: fc.constantFrom("", " ", "-", "\u200b"),
  isCapitals: fc.boolean(),
});

/** Streams a text in pieces of a few characters, so that placeholders are split between events. */
function stream(response, text) {
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.end(events(...text.match(/.{1,5}/gsu).map((say) => ({ say })), { done: true }));
}

test("nor do they from another run, a search or a streamed reply, even in a run that predates the check", async () => {
  const other = await publishDesk(stack, ({ body: { messages, query } }, response) => {
    if (!messages) return { results: [query] };
    const { role, text, result } = messages.at(-1);
    if (text === "hello") return { outputs: "done" };
    if (role === "user") return { calls: [{ tool: "find_order", arguments: { order: text } }] };
    stream(response, result.order);
  });
  other.tools.handle = ({ body }) => body.arguments;
  const places = fc.shuffledSubarray(["start", "message", "search"], { minLength: 3 });

  await fc.assert(
    fc.asyncProperty(spelling, places, async ({ gaps, at, zero, between, isCapitals }, order) => {
      const user = await other.signIn(`shopper${++scripts}`);
      await other.loop.publish(other.record);
      const older = await startChat(user, "hi");
      await other.loop.publish({ ...other.record, ...emailCheck });
      const { code } = await awaitCode(stack, user, `wilhelmina.okafor${scripts}@boots.example`);

      const parts = `wilhelmina${gaps[0]}okafor${scripts}${at}boots${gaps[1]}example`;
      const address = isCapitals ? parts.toUpperCase() : parts;
      const digits = [...code].map((digit) => String.fromCharCode(zero + Number(digit))).join(between);
      const text = `I am ${address}${gaps[2]} and it says ${digits} here`;
      const reply = `I am ${address}${gaps[2]} and it says [code] here`;
      const expectHidden = ({ messages }) =>
        expect(messages.slice(-2)).toMatchObject([{ text: reply }, { text: reply }]);
      const send = {
        start: async () => expectHidden(await (await startChat(user, text)).read()),
        message: async () => expectHidden(await older.say(text)),
        search: async () =>
          expect(await ok(user.post("/search", { query: text }))).toEqual({ results: [text] }),
      };
      const firstRequest = other.runner.requests.length;
      for (const place of order) await send[place]();

      const sent = other.runner.requests.slice(firstRequest).map(({ text }) => text);
      expect(sent.join()).not.toMatch(/wilhelmina|okafor|boots/i);
      expect(sent.join()).not.toContain(digits);
      expect(other.tools.requests.at(-1).body.arguments).toEqual({ order: reply });
    }),
    { numRuns: 12, endOnFailure: true },
  );
});
