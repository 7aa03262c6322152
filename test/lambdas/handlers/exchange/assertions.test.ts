import { createHmac } from "node:crypto";
import { statSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { newHit } from "../../../../lambdas/rules/limits.ts";
import {
  type Fault,
  faults,
  gate,
  newAddress,
  ok,
  openRecord,
  startStack,
  waitFor,
} from "../../../support/index.ts";
import { atOnce, outcome, tally } from "../../../support/outcomes.ts";

const stack = await startStack();
const loop = await stack.publishLoop(openRecord("signed_assertion"));
const secret = await loop.secret();

const seconds = (offset = 0) => Math.floor(stack.now() / 1000) + offset;
const exchange = (assertion: string, at = loop, from?: string) =>
  at.api.post("/identities", { assertion }, { from });
const limitedTo = (per_ip?: string) =>
  stack.publishLoop({ ...openRecord(), identity: { kind: "signed_assertion", limits: { per_ip } } });

/** Signs a payload exactly as it is written, which no JWT library would. */
function signed(payload: string | object, header: object = { alg: "HS256" }, key = secret) {
  const parts = [header, payload].map((part) => (typeof part === "string" ? part : JSON.stringify(part)));
  const text = parts.map((part) => Buffer.from(part).toString("base64url")).join(".");
  return `${text}.${createHmac("sha256", key).update(text).digest("base64url")}`;
}

test.each([
  ["only sub and iat", () => ({ sub: "a", iat: seconds() }), "a"],
  ["only sub and exp", () => ({ sub: "b", exp: seconds(24 * 3600) }), "b"],
  ["iat two seconds ahead", () => ({ sub: "c", iat: seconds(2) }), "c"],
  ["an exp that passed within the leeway", () => ({ sub: "d", exp: seconds(-10) }), "d"],
  ["an old iat beside a good exp", () => ({ sub: "e", iat: seconds(-3600), exp: seconds(60) }), "e"],
  ["an aud that holds the public id", () => ({ sub: "f", iat: seconds(), aud: ["x", loop.publicId] }), "f"],
  ["times as text", () => ({ sub: "g", iat: `${seconds()}`, exp: `${seconds(60)}` }), "g"],
  ["iat as a date, beside an exp", () => ({ sub: "h", iat: "1/2/2027 9:00", exp: seconds(60) }), "h"],
  ["a fraction as jti", () => ({ sub: "i", iat: seconds(), jti: 0.25 }), "i"],
  ["an object as jti", () => ({ sub: "j", iat: seconds(), jti: { n: 1 } }), "j"],
  ["an object as email", () => ({ sub: "k", iat: seconds(), email: { work: "k@x.example" } }), "k"],
  ["a number as sub", () => ({ sub: 1234, iat: seconds() }), "1234"],
  ["255 characters as sub", () => ({ sub: "🌿".repeat(255), iat: seconds() }), "🌿".repeat(255)],
  ["spaces and capitals in sub", () => ({ sub: " Ab ", iat: seconds() }), " Ab "],
])("an assertion with %s is accepted, once", async (_, claims, subject) => {
  const assertion = signed(claims());
  expect(await ok(exchange(assertion))).toEqual({ token: expect.any(String), expires_in: 3600, subject });
  expect(await outcome(exchange(assertion))).toBe("401 assertion_used");
});

test.each([
  ["no time", () => signed({ sub: "a" }), /needs a time/],
  ["no sub", () => signed({ iat: seconds() }), /needs a sub/],
  ["an empty sub", () => signed({ sub: "", iat: seconds() }), /needs a sub/],
  ["256 characters as sub", () => signed({ sub: "a".repeat(256), iat: seconds() }), /1 to 255/],
  ["a sub too large to be exact", () => signed(`{"sub":9007199254740993,"iat":${seconds()}}`), /exactly/],
  ["a sub that rounds to a whole", () => signed(`{"sub":1.00000000000000001,"iat":${seconds()}}`), /exactly/],
  ["half an emoji in sub", () => signed({ sub: "a\ud83d", iat: seconds() }), /surrogate/],
  ["exp in milliseconds", () => signed({ sub: "a", exp: stack.now() + 60_000 }), /milliseconds/],
  ["exp as a date", () => signed({ sub: "a", exp: "2099-01-01" }), /number of seconds/],
  ["a past exp as text", () => signed({ sub: "a", exp: `${seconds(-61)}` }), /expired/],
  ["only an iat, as a date", () => signed({ sub: "a", iat: "2099-01-01" }), /number of seconds/],
  ["an exp past the leeway", () => signed({ sub: "a", exp: seconds(-61) }), /expired/],
  ["an exp 25 hours ahead", () => signed({ sub: "a", exp: seconds(25 * 3600) }), /24 hours/],
  ["an iat over six minutes old", () => signed({ sub: "a", iat: seconds(-361) }), /5 minutes/],
  ["an iat ten minutes ahead", () => signed({ sub: "a", iat: seconds(600) }), /clock/],
  ["an nbf ten minutes ahead", () => signed({ sub: "a", iat: seconds(), nbf: seconds(600) }), /ahead/],
  ["another aud", () => signed({ sub: "a", iat: seconds(), aud: "pl_other" }), /aud/],
  ["a list as payload", () => signed("[]"), /JSON object/],
  ["HS512", () => signed({ sub: "a", iat: seconds() }, { alg: "HS512" }), /HS256/],
  ["no signature", () => signed({ sub: "a" }, { alg: "none" }).replace(/[^.]+$/, ""), /HS256/],
  ["an unknown crit", () => signed({ sub: "a" }, { alg: "HS256", crit: ["x"], x: 1 }), /well-formed/],
  ["another secret", () => signed({ sub: "a", iat: seconds() }, undefined, "x"), /this loop's secret/],
  ["a word before it", () => `Bearer ${signed({ sub: "a", iat: seconds() })}`, /compact JWT/],
])("an assertion with %s is refused, saying why", async (_, assertion, cause) => {
  expect((await exchange(assertion())).body).toMatchObject({
    status: 401,
    code: "assertion_invalid",
    detail: expect.stringMatching(cause),
  });
});

test("spelling a used assertion's signature differently doesn't make it new", async () => {
  const assertion = signed({ sub: "respelt", iat: seconds() });
  await ok(exchange(assertion));
  const spareBits =
    assertion.slice(0, -1) + String.fromCharCode(assertion.charCodeAt(assertion.length - 1) + 1);
  for (const respelt of [`${assertion}=`, `${assertion}==`, `${assertion}\n`, spareBits]) {
    expect((await exchange(respelt)).status).toBe(401);
  }
});

test("the second of two identical assertions is told to use a jti", async () => {
  const assertion = signed({ sub: "twin", iat: seconds() });
  await ok(exchange(assertion));
  expect((await exchange(assertion)).body.detail).toMatch(/random jti/);
});

test("a jti works once in each loop, whatever else the assertion says", async () => {
  const other = await limitedTo();
  await loop.signInAs("a", { jti: "once" });
  await other.signInAs("a", { jti: "once" });
  expect(await outcome(exchange(await loop.assertion({ sub: "b", jti: "once" })))).toBe("401 assertion_used");
});

test("a long number as jti is told from its neighbour, and works once", async () => {
  const use = (sub, jti) => outcome(exchange(signed(`{"sub":"${sub}","iat":${seconds()},"jti":${jti}}`)));
  expect(await use("a", "9007199254740992")).toBe("201");
  expect(await use("a", "9007199254740993")).toBe("201");
  expect(await use("b", "9007199254740993")).toBe("401 assertion_used");
});

test("an assertion stays used until it expires, and then its row counts as gone", async () => {
  const assertion = signed({ sub: "a", jti: "lapsing", exp: seconds(600) });
  await ok(exchange(assertion));
  stack.advanceClock(630_000);
  expect(await outcome(exchange(assertion))).toBe("401 assertion_used");
  stack.advanceClock(32_000);
  expect(await outcome(exchange(assertion))).toBe("401 assertion_invalid");
  expect(await outcome(exchange(await loop.assertion({ jti: "lapsing" })))).toBe("201");
});

test.each([
  ["unlimited", { "201": 1, "401 assertion_used": 99 }],
  [undefined, { "201": 1, "401 assertion_used": 59, "429 rate_limited": 40 }],
  ["2/1h", { "201": 1, "401 assertion_used": 1, "429 rate_limited": 98 }],
])("of 100 simultaneous uses one passes, with per_ip %s", async (perIp, outcomes) => {
  const limited = await limitedTo(perIp);
  const assertion = await limited.assertion();
  expect(await tally(await atOnce(100, () => exchange(assertion, limited)))).toEqual(outcomes);
});

test("an assertion refused with 429 is not used up, and a replay refused with 429 stays used", async () => {
  const limited = await limitedTo("1/1m");
  const first = await limited.assertion();
  const second = await limited.assertion();
  await ok(exchange(first, limited));
  expect(await outcome(exchange(second, limited))).toBe("429 rate_limited");
  expect(await outcome(exchange(first, limited))).toBe("429 rate_limited");
  expect(await outcome(exchange(first, limited, newAddress()))).toBe("401 assertion_used");
  expect(await outcome(exchange(second, limited, newAddress()))).toBe("201");
});

test("a use that is about to be refused with 429 doesn't make another one a replay", async () => {
  const limited = await limitedTo("1/1h");
  await limited.signInAs("first");
  const assertion = await limited.assertion();
  const release = gate();
  stack.aws.inject({ table: "assertions", action: "DeleteItem" }, release.fault);
  const refused = exchange(assertion, limited);
  await release.reached;
  const looks = stack.aws.inject({ table: "assertions", action: "GetItem" }, faults.delay(0), { times: 2 });
  const admitted = exchange(assertion, limited, newAddress());
  await waitFor(() => looks.hits === 2);
  release.release();
  expect([await outcome(refused), await outcome(admitted)]).toEqual(["429 rate_limited", "201"]);
});

test("a use outlasts a crowd of refused ones that pass the claim along", async () => {
  const limited = await limitedTo();
  const claims = stack.table("assertions");
  let rivalsLeft = 12;
  const passAlong: Fault = async ({ input }, { perform }) => {
    const pk = ((input.Item ?? input.Key) as { pk: { S: string } }).pk.S;
    const rival = { pk, ticket: newHit(stack.now()), windowKey: "a full window", expires: seconds(600) };
    await (rivalsLeft-- > 0 ? claims.put(rival) : claims.delete(rival));
    return perform();
  };
  stack.aws.inject({ table: "assertions" }, passAlong, { times: rivalsLeft + 1 });
  expect(await outcome(exchange(await limited.assertion(), limited))).toBe("201");
  expect(rivalsLeft).toBe(-1);
});

test("a write whose answer is lost is neither a replay nor counted twice", async () => {
  const limited = await limitedTo("2/1h");
  const claim = stack.aws.inject({ table: "assertions", action: "PutItem" }, faults.lostResponse);
  const isCount = ({ input }) => `${input.UpdateExpression}`.startsWith("SET tickets");
  const count = stack.aws.inject(isCount, faults.lostResponse);
  const attempt = async () => outcome(exchange(await limited.assertion(), limited));
  expect([await attempt(), await attempt(), await attempt()]).toEqual(["201", "201", "429 rate_limited"]);
  expect([claim.hits, count.hits]).toEqual([1, 1]);
});

test.each([
  { table: "loops" },
  { table: "limits" },
  { table: "assertions" },
  { service: "secretsmanager" },
] as const)("a fault at %o is a 503 that lets nobody in and uses nothing up", async (where) => {
  const limited = await limitedTo();
  const assertion = await limited.assertion();
  const fault = stack.aws.inject({ fn: "exchange", ...where }, faults.error, { times: Infinity });
  expect(await outcome(exchange(assertion, limited))).toBe("503 unavailable");
  fault.remove();
  expect(await outcome(exchange(assertion, limited))).toBe("201");
});

test("a warm sign-in is one store round trip, and asks Secrets Manager nothing", async () => {
  const limited = await limitedTo();
  await atOnce(2, () => limited.signInAs("warm"));
  const assertion = await limited.assertion();
  const { calls, roundTrips } = await stack.aws.record(() => ok(exchange(assertion, limited)));
  expect(roundTrips).toBe(1);
  expect(new Set(calls.map(({ table }) => table))).toEqual(new Set(["loops", "limits", "assertions"]));
});

describe("a sign-in that was begun on a head which has since changed", () => {
  const signedRecord = (per_ip: string, more = {}) => ({
    ...openRecord(),
    identity: { kind: "signed_assertion", limits: { per_ip } },
    ...more,
  });
  async function warmed(per_ip: string) {
    const warm = await limitedTo(per_ip);
    for (const _instance of [1, 2]) await ok(exchange(await warm.assertion(), warm, newAddress()));
    return warm;
  }

  test("is counted once", async () => {
    const [warm, from] = [await warmed("2/1h"), newAddress()];
    await warm.publish(signedRecord("2/1h", { name: "Second" }));
    const outcomes = [];
    for (const _each of [1, 2, 3]) outcomes.push(await outcome(exchange(await warm.assertion(), warm, from)));
    expect(outcomes).toEqual(["201", "201", "429 rate_limited"]);
  });

  test("is not refused by the old head", async () => {
    const [warm, from] = [await warmed("1/1h"), newAddress()];
    await ok(exchange(await warm.assertion(), warm, from));
    await warm.publish(signedRecord("2/1h"));
    expect(await outcome(exchange(await warm.assertion(), warm, from))).toBe("201");
  });

  test("spends nothing if the new head refuses it", async () => {
    const [warm, from] = [await warmed("1/1h"), newAddress()];
    const assertion = await warm.assertion();
    await warm.publish(signedRecord("1/1h", { delivery: { kinds: ["api"] } }));
    expect(await outcome(exchange(assertion, warm, from))).toBe("403 delivery_not_allowed");
    await warm.publish(signedRecord("1/1h"));
    expect(await outcome(exchange(assertion, warm, from))).toBe("201");
  });
});

test("the exchange bundle is under 500 KB", () => {
  expect(statSync("dist/functions/exchange/index.js").size).toBeLessThan(500_000);
});
