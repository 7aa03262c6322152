import { decodeJwt } from "jose";
import { expect, test } from "vitest";
import { createClient, signAssertion } from "../../client/server/index.ts";
import { emailCheck, otherThan, textsOf } from "../support/desk.ts";
import { mockServer, ok, openRecord, runToRest, startStack } from "../support/index.ts";

const stack = await startStack();

async function open(more = {}, keyOptions = {}) {
  const loop = await stack.publishLoop(openRecord("signed_assertion", more));
  const { id, key } = await loop.mintKey(undefined, keyOptions);
  return { loop, keyId: id, client: createClient({ url: stack.publicUrl, loop: loop.publicId, key }) };
}

test("holds a conversation, and reads what it wrote", async () => {
  const runner = await mockServer(({ body }) => ({
    say: "Noted.",
    writes: [{ collection: "notes", item: body.messages.at(-1).text }],
  }));
  const { client } = await open({ runner: { url: runner.url }, collections: ["notes"] });
  const { id } = await client.start("First");
  expect(await client.wait(id)).toMatchObject({ status: "waiting", waiting_for: "message" });
  await client.send(id, "Second");
  expect(textsOf(await client.wait(id))).toEqual(["First", "Noted.", "Second", "Noted."]);

  expect(await client.collections()).toEqual({ items: [{ name: "notes" }], next_cursor: null });
  expect(await Array.fromAsync(client.entries("notes", { limit: 1 }), ({ item }) => item)).toEqual([
    "Second",
    "First",
  ]);

  await client.cancel(id);
  expect(await client.get(id)).toMatchObject({ status: "failed", failure: { code: "cancelled" } });
});

test("lists one page, or every page, keeping the filter", async () => {
  const { client } = await open();
  const subject = "a/b & c+d";
  const ids = [];
  for (const input of ["1", "2", "3"]) {
    ids.unshift((await client.wait((await client.start(input, { subject })).id)).id);
    await client.start("Someone else's");
  }
  const first = await client.list({ subject, limit: 2, include: "outputs" });
  expect(first.items.map(({ outputs }) => outputs.echo)).toEqual(["3", "2"]);
  expect(await client.list({ subject, cursor: first.next_cursor })).toMatchObject({
    items: [{ id: ids[2] }],
  });
  expect(await Array.fromAsync(client.list({ subject, limit: 1 }), ({ id }) => id)).toEqual(ids);
});

test("passes the email check, and never sends a message as a code", async () => {
  const email = "client@example.com";
  const { client } = await open(emailCheck);
  const { id } = await client.start("Hello", { email });
  expect(await client.wait(id)).toMatchObject({ waiting_for: "code" });
  await expect(client.send(id, "Order 123456")).rejects.toMatchObject({ code: "conflict" });

  await client.resend(id);
  const code = await stack.codeSentTo(email, 2);
  await expect(client.send(id, otherThan(code), { for: "code" })).rejects.toMatchObject({
    code: "code_wrong",
    triesLeft: 4,
  });
  await client.send(id, code, { for: "code" });
  expect(await client.wait(id)).toMatchObject({ status: "completed" });
});

test("throws Loopgate's refusals with their fields", async () => {
  const { loop, keyId, client } = await open({}, { limit: "1/1h" });
  await client.start("Hello");
  await expect(client.start("Again")).rejects.toMatchObject({
    status: 429,
    limit: "key_limit",
    retryAfter: expect.any(Number),
    message: expect.stringContaining("You can try again"),
  });
  await ok(loop.admin.delete(`/keys/${keyId}`));
  await expect(client.list()).rejects.toMatchObject({ status: 401, code: "api_key_invalid" });
});

test("an assertion is short-lived, names its loop and carries the address", async () => {
  const email = "signed@example.com";
  const { loop } = await open(emailCheck);
  const secret = `${await loop.secret()}\n`;
  const assertion = await signAssertion({ loop: loop.publicId, secret, subject: "42", email });
  const { aud, exp, iat } = decodeJwt(assertion);
  expect({ aud, life: exp - iat }).toEqual({ aud: loop.publicId, life: 120 });

  const run = await runToRest(await loop.signIn({ assertion }));
  expect(run).toMatchObject({ subject: "42", check: { can_change: false } });
  expect(await stack.inbox(email)).toHaveLength(1);
});

test.each(["loop", "secret", "subject"])("no assertion is signed without a %s", async (name) => {
  const options = { loop: "pl_ours", secret: "ss_secret", subject: "42", [name]: undefined };
  await expect(signAssertion(options)).rejects.toThrow(`\`${name}\` is required`);
});

test("vouches for claims, sends context and answers a confirmation", async () => {
  const tool = await mockServer();
  const runner = await mockServer(({ body }) =>
    body.messages.length > 1 ? {} : { calls: [{ tool: "refund" }] },
  );
  const { loop, client } = await open({
    identity: { kind: "signed_assertion", claims: ["org"] },
    runner: { url: runner.url },
    tools: [{ name: "refund", url: tool.url, confirm: true }],
  });
  const { id } = await client.start("Refund it", {
    subject: "ann",
    claims: { org: "acme" },
    context: ["/orders"],
  });
  await client.confirm(id, { ...(await client.wait(id)).confirmation, approve: true });
  await client.wait(id);
  expect(runner.requests[0].body.messages[0].context).toEqual(["/orders"]);
  expect(tool.requests).toMatchObject([{ body: { claims: { org: "acme" } } }]);

  const claims = { org: "globex", sub: "someone else" };
  const assertion = await signAssertion({
    loop: loop.publicId,
    secret: await loop.secret(),
    subject: "bo",
    claims,
  });
  await runToRest(await loop.signIn({ assertion }));
  expect(runner.requests.at(-1).body.run).toMatchObject({ subject: "bo", claims: { org: "globex" } });
});
