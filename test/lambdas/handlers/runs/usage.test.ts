import { expect, test } from "vitest";
import { day, dayOf } from "../../../../lambdas/rules/time.ts";
import { answering, awaitCode, calling, publishDesk, startChat, toNextDay } from "../../../support/desk.ts";
import { ok, openRecord, runToRest, startStack, waitFor } from "../../../support/index.ts";
import { meter } from "../../../support/usage.ts";

const stack = await startStack({ metering: true });
toNextDay(stack);

async function usage({ admin }, query = "") {
  await stack.local.lambda.deliverLogs();
  return ok(admin.get(`/usage${query}`));
}
const today = async (loop) => (await usage(loop)).items.at(-1);
const nothing = {
  sign_ins: 0,
  runs: 0,
  turns: 0,
  cost: 0,
  emails: 0,
  refused: 0,
  refusals: [],
  refused_sites: [],
};

test("sign-ins, runs, turns, searches and cost are counted by day, by subject and by key", async () => {
  const { loop, user, key, signIn } = await publishDesk(stack, () => ({
    say: "Yes?",
    results: [],
    cost: 0.1,
  }));
  await (await startChat(user)).say("more");
  await ok(user.post("/search", { query: "socks" }));
  await startChat(await signIn("ann@example.com"));
  const batch = await loop.mintKey(["create_runs", "read_runs"], { name: "Batch" });
  await runToRest(batch, "hello", { subject: "ann@example.com" });
  await runToRest(batch);
  await runToRest(key);

  const { items } = await usage(loop);
  expect(items).toHaveLength(30);
  expect(items[0]).toEqual({ ...nothing, day: dayOf(stack.now() - 29 * day) });
  expect(items[29]).toEqual({
    ...nothing,
    day: dayOf(stack.now()),
    sign_ins: 2,
    runs: 5,
    turns: 7,
    cost: 0.7,
  });
  expect(await usage(loop, "?by=subject")).toMatchObject({
    exact: true,
    items: [
      { subject: "shopper", realm: "signed_assertion", runs: 1, turns: 3, cost: 0.3 },
      { subject: "ann@example.com", runs: 2, turns: 2, cost: 0.2 },
    ],
  });
  const first = await usage(loop, "?by=key&limit=1");
  expect(first.items).toMatchObject([{ id: batch.id, name: "Batch", runs: 2, cost: 0.2 }]);
  expect((await usage(loop, `?by=key&cursor=${first.next_cursor}`)).items).toMatchObject([{ id: key.id }]);
  expect(stack.logText() + JSON.stringify(await stack.table("usage").rows())).not.toMatch(/ann@|shopper/);

  const member = await stack.person("reader");
  await loop.addMember(member);
  expect((await ok(member.get(`/loops/${loop.id}/usage?by=key`))).items[0]).toMatchObject({ name: null });
});

test("an email is counted, with nobody asking for the delivery of the log", async () => {
  const { loop, user } = await publishDesk(stack, answering(calling("refund")), { checked: true });
  await awaitCode(stack, user);
  const read = () => ok(loop.admin.get("/usage?by=subject"));
  await waitFor(read, ({ items }) => items[0]?.emails === 1);
  expect(await today(loop)).toMatchObject({ emails: 1 });
});

test("refusals are counted by code and limit, for whoever met them, also in the middle of a run", async () => {
  const limits = { per_subject_runs: "1/1d", per_subject_turns: "1/1d" };
  const { loop, user, key } = await publishDesk(stack, answering(calling("find_order")), { limits });
  expect(await runToRest(user)).toMatchObject({ problem: { code: "rate_limited" } });
  await user.post("/runs", { input: "again" });
  await key.post("/runs", { input: "again", subject: "shopper" });
  await loop.api.post("/identities", { assertion: "a.b.c" });
  await loop.admin.get("/runs?limit=0");

  expect(await today(loop)).toMatchObject({
    sign_ins: 1,
    refused: 4,
    refusals: [
      { code: "rate_limited", limit: "per_subject_runs", count: 2 },
      { code: "assertion_invalid", limit: null, count: 1 },
      { code: "rate_limited", limit: "per_subject_turns", count: 1 },
    ],
  });
  expect((await usage(loop, "?by=subject")).items).toMatchObject([{ subject: "shopper", refused: 3 }]);
  expect((await usage(loop, "?by=key")).items).toMatchObject([{ id: key.id, runs: 0, refused: 1 }]);
});

test("a blocked user's attempts are counted as theirs", async () => {
  const loop = await stack.publishLoop(openRecord("signed_assertion"));
  const user = await loop.signInAs("pest");
  await runToRest(user);
  await ok(loop.admin.post("/users/block", { subject: "pest" }));
  await user.post("/runs", { input: "again" });
  expect(await today(loop)).toMatchObject({ refusals: [{ code: "subject_blocked", count: 1 }] });
  expect((await usage(loop, "?by=subject")).items).toMatchObject([{ subject: "pest", refused: 1 }]);
});

test("a refused site is named, unless what was sent is no origin", async () => {
  const loop = await stack.publishLoop(openRecord("anonymous"));
  const headers = { origin: "https://staging.shop.example" };
  await loop.api.get("/embed", { headers });
  await loop.api.post("/identities", {}, { headers });
  await loop.api.post("/identities", {}, { headers: { "loopgate-site": "https://old.shop.example:8443" } });
  await loop.api.post("/identities", {}, { headers: { origin: "https://bob@mail.example/private" } });
  expect(await today(loop)).toMatchObject({
    refusals: [{ code: "origin_not_allowed", count: 4 }],
    refused_sites: [
      { site: headers.origin, count: 2 },
      { site: "https://old.shop.example:8443", count: 1 },
    ],
  });
  expect(stack.logText()).not.toContain("bob@");
});

test("requests for a loop that doesn't exist never reach the meter", async () => {
  const key = await (await stack.publishLoop()).mintKey();
  const nowhere = stack.api.under(`/api/loops/pl_${"x".repeat(22)}`);
  await stack.local.lambda.deliverLogs();
  async function ask() {
    const replies = [
      await nowhere.post("/identities", {}),
      await nowhere.get("/embed"),
      await nowhere.get("/runs", { token: key.key }),
    ];
    await stack.local.lambda.deliverLogs();
    return replies.map(({ body }) => body.detail);
  }
  const { result, calls } = await stack.aws.record(ask, { fn: "meter" });
  expect(result).toEqual(Array(3).fill("There is no such loop. Check the id."));
  expect(calls).toEqual([]);
});

test("a subject whose run is gone keeps its counts, and has no name", async () => {
  const loop = await stack.publishLoop(openRecord("signed_assertion"));
  const { id } = await runToRest(await loop.signInAs("leaver"));
  await stack.table("runs").delete({ pk: id });
  expect((await usage(loop, "?by=subject")).items).toMatchObject([{ subject: null, realm: null, runs: 1 }]);
});

test("from and to include their own days and no others, and nothing is served past 400 days", async () => {
  const loop = await stack.publishLoop();
  const ago = (days) => dayOf(stack.now() - days * day);
  for (const days of [0, 1, 2, 3, 399, 400]) {
    await meter(stack, [{ loop: loop.id, key: "key_a", runs: days + 1 }], stack.now() - days * day);
  }
  const runs = async (query) => (await usage(loop, query)).items.map((item) => item.runs);
  expect(await runs(`?from=${ago(2)}&to=${ago(1)}`)).toEqual([3, 2]);
  expect(await runs(`?from=${ago(2)}&to=${ago(1)}&by=key`)).toEqual([5]);
  expect(await runs(`?from=${ago(1)}`)).toEqual([2, 1]);
  expect(await runs(`?from=${ago(400)}&to=${ago(399)}`)).toEqual([0, 400]);
});

const loop = await stack.publishLoop();

test.each([
  ["from=yesterday", "from must be a UTC day that exists, written like 2026-03-14."],
  ["to=2026-02-30", "to must be a UTC day that exists"],
  ["to=2026-02-03T00:00:00Z", "to must be a UTC day"],
  [
    "from=2026-03-02&to=2026-03-01",
    "from must not be after to, but from is 2026-03-02 and to is 2026-03-01.",
  ],
  ["from=9999-01-01", "and to is today"],
  ["from=2025-01-01&to=2026-01-02", "at most 366 days at once"],
  ["by=user", "by must be day, subject or key."],
])("?%s is refused with its cause", async (query, sentence) => {
  const { body } = await loop.admin.get(`/usage?${query}`);
  expect(body).toMatchObject({ code: "bad_request", detail: expect.stringContaining(sentence) });
});
