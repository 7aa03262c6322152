import { expect, test } from "vitest";
import { routes } from "../../../../lambdas/http/routes/index.ts";
import { hour, minute, second } from "../../../../lambdas/rules/time.ts";
import { type Client, newAddress, ok, openRecord, type Reply, startStack } from "../../../support/index.ts";
import { atOnce, outcome, tally } from "../../../support/outcomes.ts";

const stack = await startStack();

const recordWith = (limits?: object, kind = "anonymous") => ({ ...openRecord(), identity: { kind, limits } });
const limitedTo = (limits?: object, kind?: string) => stack.publishLoop(recordWith(limits, kind));
const start = (caller: Client, more = {}) => caller.post("/runs", { input: "hello", ...more });
const waitOut = ({ body }: Reply) => stack.advanceClock(body.retry_after * second);

test.each([
  ["10/1m", 10],
  ["130/1h", 130],
])("of 200 simultaneous sign-ins against %s, %i pass", async (per_ip, admitted) => {
  const { api } = await limitedTo({ per_ip });
  const replies = await atOnce(200, () => api.post("/identities"));
  expect(await tally(replies)).toEqual({ "201": admitted, "429 rate_limited": 200 - admitted });
});

test("of 40 simultaneous starts by one user from many networks, per_subject_runs pass", async () => {
  const user = await (await limitedTo({ per_subject_runs: "5/1d" })).signIn();
  const replies = await atOnce(40, () => start(user.with({ from: newAddress() })));
  expect(await tally(replies)).toEqual({ "201": 5, "429 rate_limited": 35 });
  expect((await ok(user.get("/runs"))).items).toHaveLength(5);
});

test("a refusal gives the exact wait, in words too, and a page can read it", async () => {
  const { api } = await limitedTo({ per_ip: "1/5h" });
  const page = api.with({ headers: { origin: "https://www.example.com" } });
  const before = stack.now();
  await ok(page.post("/identities"));
  stack.advanceClock(hour);
  const refusal = await page.post("/identities");
  const { headers, body } = refusal;
  expect(body).toMatchObject({ status: 429, limit: "per_ip", retry_after: Number(headers["retry-after"]) });
  expect(body.detail).toMatch(/\. You can try again in about 4 hours\.$/);
  expect(body.retry_after).toBeLessThanOrEqual(4 * 3600);
  expect(body.retry_after).toBeGreaterThanOrEqual((before + 5 * hour - stack.now()) / second);
  expect(headers["access-control-allow-origin"]).toBe("https://www.example.com");
  expect(headers["access-control-expose-headers"]).toContain("Retry-After");
  waitOut(refusal);
  expect(await outcome(page.post("/identities"))).toBe("201");
});

test("a refused sign-in says when there is room for the start too", async () => {
  const loop = await limitedTo({ per_ip: "3/1h" });
  for (let signIns = 0; signIns < 3; signIns++) {
    await loop.signIn();
    stack.advanceClock(10 * minute);
  }
  // The last is refused from an instance's memory.
  for (let tries = 0; tries < 3; tries++) {
    const { body } = await loop.api.post("/identities");
    expect([body.retry_after, body.start_after].map((wait) => Math.ceil(wait / 60))).toEqual([30, 40]);
    expect(body.detail).toContain("about 40 minutes");
  }
  stack.advanceClock(40 * minute);
  expect(await outcome(start(await loop.signIn()))).toBe("201");
});

test("a returning value spares per_ip for an hour, for its own user alone, and has a limit of its own", async () => {
  const loop = await limitedTo({ per_ip: "1/1d" }, "signed_assertion");
  const secret = await loop.secret();
  const signIn = async (sub: string, returning?: string, key = secret) =>
    loop.api.post("/identities", { assertion: await loop.assertion({ sub }, key), returning });
  const { returning } = await ok(signIn("ann"));
  const stretched = returning.replace(/^\d/, "9");
  expect(
    await tally([signIn("ann"), signIn("bob", returning), signIn("ann", stretched), signIn("ann", "x")]),
  ).toEqual({
    "429 rate_limited": 4,
  });
  expect(await outcome(signIn("ann", returning, "not the loop's secret"))).toBe("401 assertion_invalid");
  expect(await outcome(loop.api.post("/identities", { returning }))).toBe("400 bad_request");
  expect(await tally(await atOnce(62, () => signIn("ann", returning)))).toEqual({
    "201": 59,
    "429 rate_limited": 3,
  });
  stack.advanceClock(hour);
  expect((await signIn("ann", returning)).body.limit).toBe("per_ip");
});

test("the window slides: there is no second burst at a boundary", async () => {
  const { api } = await limitedTo({ per_ip: "4/1h" });
  const admittedAfter = async (minutes: number, count: number) => {
    stack.advanceClock(minutes * minute);
    return (await tally(await atOnce(count, () => api.post("/identities"))))["201"];
  };
  expect([await admittedAfter(0, 1), await admittedAfter(55, 6), await admittedAfter(10, 6)]).toEqual([
    1, 3, 1,
  ]);
});

test("steady traffic at the limit is never refused", async () => {
  const { api } = await limitedTo({ per_ip: "6/1m" });
  for (let request = 0; request < 30; request++) {
    expect(await outcome(api.post("/identities"))).toBe("201");
    stack.advanceClock(10 * second);
  }
});

test("per_ip is one count for sign-ins, failed ones, starts and searches; reads, keys and Chat are free", async () => {
  const loop = await limitedTo({ per_ip: "4/1h" }, "signed_assertion");
  const key = await loop.mintKey();
  expect(await outcome(loop.api.post("/identities", { assertion: "a.b.c" }))).toBe("401 assertion_invalid");
  const user = await loop.signInAs("shopper");
  const run = await ok(start(user));
  const free = async () =>
    tally([user.get("/runs"), user.get(`/runs/${run.id}`), start(key), start(loop.admin)]);
  expect(await free()).toEqual({ "200": 2, "201": 2 });
  await ok(user.post("/search", { query: "socks" }));

  const signIn = loop.api.post("/identities", { assertion: await loop.assertion() });
  expect(await tally([signIn, start(user), user.post("/search", { query: "socks" })])).toEqual({
    "429 rate_limited": 3,
  });
  expect(await free()).toEqual({ "200": 2, "201": 2 });
});

test("a count belongs to one loop and to the address that connected, whatever headers say", async () => {
  const loop = await limitedTo({ per_ip: "2/1h" });
  const other = await limitedTo({ per_ip: "2/1h" });
  const forwarded = await atOnce(5, () =>
    loop.api.post(
      "/identities",
      {},
      { headers: { "x-forwarded-for": newAddress(), "x-real-ip": newAddress() } },
    ),
  );
  expect(await tally(forwarded)).toEqual({ "201": 2, "429 rate_limited": 3 });
  expect(await outcome(loop.api.post("/identities", {}, { from: newAddress() }))).toBe("201");
  expect(await outcome(other.api.post("/identities"))).toBe("201");
});

test.each([
  [["192.0.2.1", "::ffff:192.0.2.1", "::ffff:c000:201", "192.0.2.2"]],
  [["2001:db8:0:1::1", "2001:db8:0:1::2", "2001:DB8:0:1:f:f:f:f", "2001:db8:0:2::1"]],
])("of %j as the gateway reports them, the first three are one network", async (addresses) => {
  const { publicId } = await limitedTo({ per_ip: "1/1h" });
  const answers = [];
  for (const sourceIp of addresses) {
    const requestContext = { requestId: "test", http: { method: "POST", sourceIp } };
    const event = { routeKey: routes.signIn.key, pathParameters: { publicId }, headers: {}, requestContext };
    answers.push(await stack.local.lambda.functions.get("exchange")?.invoke(event));
  }
  expect(answers).toMatchObject([201, 429, 429, 201].map((statusCode) => ({ statusCode })));
});

test("counts survive a publish, and a new limit holds at once", async () => {
  const loop = await limitedTo({ per_ip: "2/1h" });
  const admitted = async () => (await tally(await atOnce(4, () => loop.api.post("/identities"))))["201"] ?? 0;
  expect(await admitted()).toBe(2);
  for (const [per_ip, room] of [
    ["2/1h", 0],
    ["3/1h", 1],
    ["1/1h", 0],
    ["unlimited", 4],
  ] as const) {
    await loop.publish(recordWith({ per_ip }));
    expect(await admitted()).toBe(room);
  }
});

test("per_subject_runs counts a user and a key that names them together", async () => {
  const loop = await limitedTo({ per_subject_runs: "2/1d" }, "signed_assertion");
  const user = await loop.signInAs("42");
  const key = await loop.mintKey();
  expect(await tally([start(user), start(key, { subject: "42" })])).toEqual({ "201": 2 });
  expect(await tally([start(user), start(key, { subject: "42" })])).toEqual({ "429 rate_limited": 2 });
  expect(await tally([start(key, { subject: "43" }), ...(await atOnce(3, () => start(key)))])).toEqual({
    "201": 4,
  });
});

test.each([
  ["both were full", { per_ip: "2/1h", per_subject_runs: "1/1d" }, "per_subject_runs"],
  ["both were full, and the first for longer", { per_ip: "2/1d", per_subject_runs: "1/1h" }, "per_ip"],
  ["the refused request itself filled the other", { per_ip: "3/1d", per_subject_runs: "1/1h" }, "per_ip"],
  ["the other still has room", { per_ip: "4/1d", per_subject_runs: "1/1h" }, "per_subject_runs"],
])("of two limits the longer wait is given, and is enough, when %s", async (_, limits, longer) => {
  const loop = await limitedTo(limits, "signed_assertion");
  await ok(start(await loop.signInAs("shopper")));
  const elsewhere = () => loop.signInAs("shopper", {}, { from: newAddress() });
  const startHere = async () => start(loop.api.with({ token: (await elsewhere()).token }));
  const refusal = await startHere();
  expect(refusal.body.limit).toBe(longer);
  waitOut(refusal);
  expect(await outcome(startHere())).toBe("201");
});

test("a flood from a full network costs no writes", async () => {
  const { api } = await limitedTo({ per_ip: "1/1h" });
  await atOnce(4, () => api.post("/identities"));
  const flood = () => atOnce(10, () => api.post("/identities"));
  const { result, calls } = await stack.aws.record(flood, { fn: "exchange", table: "limits" });
  expect(await tally(result)).toEqual({ "429 rate_limited": 10 });
  expect(calls).toEqual([]);
});
