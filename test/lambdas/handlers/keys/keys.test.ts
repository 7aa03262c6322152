import { crc32 } from "node:zlib";
import { marshall } from "@aws-sdk/util-dynamodb";
import { expect, test } from "vitest";
import { hour, iso, minute } from "../../../../lambdas/rules/time.ts";
import { type Client, faults, type Loop, ok, openRecord, startStack } from "../../../support/index.ts";
import { atOnce, outcome, steadyTraffic, tally } from "../../../support/outcomes.ts";

const stack = await startStack();
const shared = await stack.publishLoop();

const keysOf = async (loop: Loop) => (await ok(loop.admin.get("/keys"))).items;
const start = (key: Client, more = {}) => key.post("/runs", { input: "hello", ...more });
const offering = (...api_key_scopes: string[]) =>
  openRecord("anonymous", { delivery: { kinds: ["api"], api_key_scopes } });

test("a key is shown once, and nothing that is stored or listed holds it", async () => {
  const loop = await stack.publishLoop();
  const expires_at = iso(stack.now() + hour);
  const wanted = { scopes: ["read_runs"], name: "Reports", expires_at, limit: "5/1m" };
  const { key, ...listed } = await ok(loop.admin.post("/keys", wanted));
  expect(listed).toMatchObject({
    ...wanted,
    hint: `rk_…${key.slice(-4)}`,
    last_used_at: null,
    revoked_at: null,
  });
  expect(await keysOf(loop)).toEqual([listed]);
  const stored = [await stack.table("keys").rows(), await stack.table("accounts").rows()];
  expect(JSON.stringify(stored)).not.toContain(key.slice(3, 13));
});

test("a scanner can test a key offline, and a mistyped one costs no look-up", async () => {
  const { key } = await shared.mintKey();
  expect(key).toMatch(/^rk_[0-9A-Za-z]{46}$/);
  const digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
  expect([...key.slice(43)].reduce((sum, digit) => sum * 62 + digits.indexOf(digit), 0)).toBe(
    crc32(key.slice(0, 43)),
  );
  const token = `rk_${key[3] === "a" ? "b" : "a"}${key.slice(4)}`;
  const { result, calls } = await stack.aws.record(() => shared.api.get("/runs", { token }), { fn: "runs" });
  expect([await outcome(result), calls]).toEqual(["401 api_key_invalid", []]);
});

test("a key works from Node's fetch, but never from a web page", async () => {
  const key = await shared.mintKey();
  const fetched = await fetch(`${key.url}/runs`, { headers: { authorization: `Bearer ${key.key}` } });
  expect(fetched.status).toBe(200);
  for (const origin of ["https://www.example.com", "https://stranger.test", stack.publicUrl, "null"]) {
    const page = key.with({ headers: { origin } });
    expect(await tally([start(page), page.post("/identities")])).toEqual({ "403 api_key_in_browser": 2 });
  }
});

test("a key's scopes are cut to what is published at that moment", async () => {
  const loop = await stack.publishLoop(offering("create_runs", "read_runs"));
  const key = await loop.mintKey(["create_runs", "read_runs"]);
  const powers = () => Promise.all([start(key), key.get("/runs"), key.get("/collections")].map(outcome));
  expect(await powers()).toEqual(["201", "200", "403 scope_missing"]);
  await loop.publish(offering("read_runs", "read_collections"));
  expect(await powers()).toEqual(["403 scope_missing", "200", "403 scope_missing"]);
  expect(await outcome(loop.admin.post("/keys", { scopes: ["create_runs"] }))).toBe("422 scope_not_offered");
  await loop.publish(offering("create_runs"));
  expect(await powers()).toEqual(["201", "403 scope_missing", "403 scope_missing"]);
});

test.each([
  [{ scopes: [] }, /at least one scope/],
  [{ scopes: ["admin"] }, /create_runs/],
  [{ limit: "10/1M" }, /minutes or months/],
  [{ limit: "1000001/1h" }, /1,000,000/],
  [{ expires_at: "2020-01-01T00:00:00Z" }, /past/],
  [{ expires_at: "2099-01-01T00:00:00" }, /zone/],
  [{ expires_at: "2099-02-30T00:00:00Z" }, /ISO 8601/],
  [{ expires_at: "9999-12-31T23:59:59-08:00" }, /year 9999/],
])("minting with %j is refused, naming the cause", async (fields, cause) => {
  const { body } = await shared.admin.post("/keys", { scopes: ["read_runs"], ...fields });
  expect(body).toMatchObject({ code: "bad_request", detail: expect.stringMatching(cause) });
});

test("a key stops when it expires", async () => {
  const key = await shared.mintKey(["read_runs"], { expires_at: iso(stack.now() + hour) });
  expect(await outcome(key.get("/runs"))).toBe("200");
  stack.advanceClock(hour);
  expect((await key.get("/runs")).body).toMatchObject({
    code: "api_key_invalid",
    detail: expect.stringMatching(/expired/),
  });
});

test("a key's own limit counts every run that it starts, and no other key's", async () => {
  const [key, other] = await atOnce(2, () => shared.mintKey(["create_runs"], { limit: "3/1h" }));
  const replies = await atOnce(10, (n) => start(key as Client, n % 2 ? { subject: `${n}` } : {}));
  expect(await tally(replies)).toEqual({ "201": 3, "429 rate_limited": 7 });
  expect(await outcome(start(other as Client))).toBe("201");
});

test("last use is stamped at most once a minute, and a failed stamp fails no request", async () => {
  const loop = await stack.publishLoop();
  const key = await loop.mintKey();
  const lastUse = async () => {
    await ok(key.get("/runs"));
    return Date.parse((await keysOf(loop))[0].last_used_at);
  };
  const first = await lastUse();
  expect(await lastUse()).toBe(first);
  stack.advanceClock(minute);
  const fault = stack.aws.inject({ table: "keys", action: "UpdateItem" }, faults.error, { times: Infinity });
  expect(await lastUse()).toBe(first);
  fault.remove();
  expect(await lastUse()).toBeGreaterThanOrEqual(first + minute);
});

test("under steady traffic on warm instances, no request is admitted once a revocation has answered", async () => {
  const key = await shared.mintKey();
  const spared = await shared.mintKey();
  const traffic = steadyTraffic(() => key.get("/collections"));
  const before = await traffic.next(20);
  await ok(shared.admin.delete(`/keys/${key.id}`));
  const after = await traffic.next(60);
  await traffic.stop();
  expect({ before, after }).toEqual({ before: ["200"], after: ["401 api_key_invalid"] });
  expect(await outcome(spared.get("/collections"))).toBe("200");
});

test("revoking is final, can be repeated, and reaches only the loop's own keys", async () => {
  const loop = await stack.publishLoop();
  const key = await loop.mintKey();
  const foreign = await shared.mintKey();
  await ok(loop.admin.delete(`/keys/${key.id}`));
  const revoked = await keysOf(loop);
  expect(revoked).toMatchObject([{ revoked_at: expect.any(String) }]);
  expect(await outcome(loop.admin.delete(`/keys/${key.id}`))).toBe("204");
  expect(await outcome(loop.admin.delete(`/keys/${foreign.id}`))).toBe("404 not_found");
  expect(await keysOf(loop)).toEqual(revoked);
  expect(await outcome(foreign.get("/runs"))).toBe("200");
});

test("keys are listed newest first, a page at a time", async () => {
  const loop = await stack.publishLoop();
  const minted = [await loop.mintKey(), await loop.mintKey(), await loop.mintKey()]
    .map(({ id }) => ({ id }))
    .reverse();
  const first = await ok(loop.admin.get("/keys?limit=2"));
  expect(first.items).toMatchObject(minted.slice(0, 2));
  expect(await ok(loop.admin.get(`/keys?cursor=${first.next_cursor}`))).toMatchObject({
    items: minted.slice(2),
    next_cursor: null,
  });
});

test("a key check is one round trip of two consistent reads, the same among 10 keys as among 10,000", async () => {
  const loop = await stack.publishLoop();
  const [key] = (await atOnce(10, () => loop.mintKey())) as [Awaited<ReturnType<Loop["mintKey"]>>];
  async function cost() {
    await atOnce(2, () => ok(key.get("/collections")));
    const { calls, roundTrips } = await stack.aws.record(() => ok(key.get("/collections")), { fn: "runs" });
    const reads = calls.map(({ action, table, input, response }) => [
      table,
      action,
      input.ConsistentRead,
      response?.body.length,
    ]);
    return { roundTrips, reads: reads.sort() };
  }
  const amongTen = await cost();
  expect(amongTen).toEqual({
    roundTrips: 1,
    reads: ["keys", "loops"].map((table) => [table, "GetItem", true, expect.any(Number)]),
  });

  const TableName = stack.local.template.only("DynamoDB::Table", "Keys");
  for (let batch = 0; batch < 400; batch++) {
    const puts = Array.from({ length: 25 }, (_, n) => {
      const id = `key_${`${batch * 25 + n}`.padStart(22, "0")}`;
      return { PutRequest: { Item: marshall({ pk: loop.id, sk: id, doc: JSON.stringify({ id }) }) } };
    });
    await stack.local.aws.call("dynamodb", "BatchWriteItem", { RequestItems: { [TableName]: puts } });
  }
  expect(await cost()).toEqual(amongTen);
});
