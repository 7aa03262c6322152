import { expect, test } from "vitest";
import { day, hour, minute } from "../../../../lambdas/rules/time.ts";
import { type Client, ok, openRecord, startStack } from "../../../support/index.ts";
import { mockIssuer } from "../../../support/issuer.ts";
import { atOnce, outcome, tally } from "../../../support/outcomes.ts";

const stack = await startStack();
const runsOf = async (caller: Client) => (await ok(caller.get("/runs"))).items;
const onBothInstances = async (user: Client) => tally(await atOnce(2, () => user.get("/runs")));

/** The sealed value with one claim changed and its tag kept. */
function altered(sealed: string, change: object) {
  const [claims = "", ...tag] = sealed.split(".");
  const changed = { ...JSON.parse(Buffer.from(claims, "base64url").toString()), ...change };
  return [Buffer.from(JSON.stringify(changed)).toString("base64url"), ...tag].join(".");
}

test("a visitor renews its subject, and anything else is a new one", async () => {
  const loop = await stack.publishLoop();
  const other = await stack.publishLoop();
  const { subject, visitor = "", token } = await loop.signIn();
  expect((await loop.signIn({ visitor })).subject).toBe(subject);

  const strangers = [undefined, null, "", subject, token, altered(visitor, { expires: 9e15 })];
  const users = await Promise.all(strangers.map((value) => loop.signIn({ visitor: value })));
  users.push(await other.signIn({ visitor }));
  expect(new Set([subject, ...users.map((user) => user.subject)]).size).toBe(strangers.length + 2);
});

test("a visitor is good for 180 days from its last use", async () => {
  const loop = await stack.publishLoop();
  let user = await loop.signIn();
  const { subject } = user;
  for (const [days, isSame] of [
    [179, true],
    [179, true],
    [181, false],
  ] as const) {
    stack.advanceClock(days * day);
    user = await loop.signIn({ visitor: user.visitor });
    expect(user.subject === subject).toBe(isSame);
  }
});

test("a token is good for one loop and one hour, and only as it was issued", async () => {
  const loop = await stack.publishLoop();
  const other = await stack.publishLoop();
  const user = await loop.signIn();
  for (const token of [user.visitor, altered(user.token, { subject: "someone" }), user.token.slice(0, -1)]) {
    expect(await outcome(loop.api.get("/runs", { token }))).toBe("401 token_invalid");
  }
  expect(await outcome(other.api.get("/runs", { token: user.token }))).toBe("401 token_invalid");
  stack.advanceClock(hour - minute);
  expect(await outcome(user.get("/runs"))).toBe("200");
  stack.advanceClock(minute);
  expect(await outcome(user.get("/runs"))).toBe("401 token_invalid");
});

test("a token outlives a publish, but not a change of scheme, even one that is undone", async () => {
  const loop = await stack.publishLoop();
  const user = await loop.signIn();
  await loop.publish(openRecord("anonymous", { name: "Renamed" }));
  expect(await onBothInstances(user)).toEqual({ "200": 2 });
  for (const scheme of ["signed_assertion", "anonymous"]) {
    await loop.publish(openRecord(scheme));
    expect(await onBothInstances(user)).toEqual({ "401 token_invalid": 2 });
  }
});

test("42 in another realm is another person, with no runs and a count of their own", async () => {
  const limits = { per_subject_runs: "1/1d" };
  const loop = await stack.publishLoop({ ...openRecord(), identity: { kind: "signed_assertion", limits } });
  let former = await loop.signInAs("42");
  let run = await ok(former.post("/runs", { input: "mine" }));
  for (const issuer of [await mockIssuer(stack.now), await mockIssuer(stack.now)]) {
    await loop.publish({ ...issuer.record, identity: { ...issuer.record.identity, limits } });
    const user = await loop.signIn({ id_token: await issuer.idToken({ sub: "42" }) });
    expect(await outcome(former.get("/runs"))).toBe("401 token_invalid");
    expect(await runsOf(user)).toEqual([]);
    expect(await outcome(user.get(`/runs/${run.id}`))).toBe("404 not_found");
    [former, run] = [user, await ok(user.post("/runs", { input: "mine" }))];
  }
});

test("a user who takes the name of a key or of a person in Chat sees none of their runs", async () => {
  const loop = await stack.publishLoop(openRecord("signed_assertion"));
  for (const starter of [await loop.mintKey(), loop.admin]) {
    const run = await ok(starter.post("/runs", { input: "mine" }));
    const namesake = await loop.signInAs(run.subject);
    expect(await runsOf(namesake)).toEqual([]);
    expect(await outcome(namesake.get(`/runs/${run.id}`))).toBe("404 not_found");
  }
});

test.each([
  ["anonymous", { assertion: "a.b.c" }],
  ["signed_assertion", {}],
  ["signed_assertion", { id_token: "a.b.c" }],
  ["signed_assertion", { assertion: "a.b.c", visitor: "v" }],
])("a loop with the %s scheme says that %o is the wrong body", async (scheme, body) => {
  const loop = await stack.publishLoop(openRecord(scheme));
  expect((await loop.api.post("/identities", body)).body).toMatchObject({
    code: "bad_request",
    detail: expect.stringContaining(scheme),
  });
});

test("replacing the root secret signs nobody out, and replacing it twice ends what the first one signed", async () => {
  const loop = await stack.publishLoop();
  const first = await loop.signIn();
  const users = [first];
  await onBothInstances(first);

  await stack.replaceRootSecret("a".repeat(64));
  // The instances that sign learn of the new root at once, while those that verify still hold the old.
  await Promise.all(stack.local.lambda.functions.get("exchange")?.instances.map((each) => each.kill()) ?? []);
  for (const minutes of [0, 4, 3]) {
    stack.advanceClock(minutes * minute);
    users.push(await loop.signIn({ visitor: first.visitor }));
    for (const user of users) expect(await onBothInstances(user)).toEqual({ "200": 2 });
  }
  expect(new Set(users.map(({ subject }) => subject)).size).toBe(1);

  await stack.replaceRootSecret("b".repeat(64));
  stack.advanceClock(7 * minute);
  expect(await onBothInstances(first)).toEqual({ "401 token_invalid": 2 });
  expect(await onBothInstances(users.at(-1) as Client)).toEqual({ "200": 2 });
});
