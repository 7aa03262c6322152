import { expect, test } from "vitest";
import {
  faults,
  type Loop,
  ok,
  openRecord,
  type Reply,
  type SeenCall,
  startStack,
} from "../../../support/index.ts";
import { atOnce, outcome, tally } from "../../../support/outcomes.ts";
import { overtake } from "../../../support/overtake.ts";
import { exchange, rotate } from "./requests.ts";

const stack = await startStack();
const record = openRecord("signed_assertion");

const publish = (loop: Loop) => loop.admin.post("/publish", record);
const isWrite = ({ fn, action }: SeenCall) =>
  (fn === "loops" || fn === "rotate") && /^(Put|Update|Create|Delete)/.test(action);
const isHeadWrite = (call: SeenCall) =>
  call.action === "PutItem" && JSON.stringify(call.input.Item).includes('{"S":"head"}');

/** Versions have no gap, and of all the secrets ever shown, only those that are shown now work. */
async function expectSound(loop: Loop, shown: string[]) {
  const { version } = await ok(loop.admin.get());
  const { items } = await ok(loop.admin.get("/versions"));
  expect(items).toMatchObject(Array.from({ length: version }, (_, n) => ({ version: version - n })));
  const live = Object.values<string>(await ok(loop.admin.get("/secret"))).filter(Boolean);
  for (const secret of new Set([...shown, ...live])) {
    expect(await outcome(exchange(loop, secret))).toBe(
      live.includes(secret) ? "201" : "401 assertion_invalid",
    );
  }
  return { version, secret: live[0] };
}

test("racing publishes and rotations leave gapless versions and the last rotation's secret", async () => {
  const loop = await stack.publishLoop(record);
  const first = await loop.secret();
  const replies: Reply[] = [];
  for (let round = 0; round < 2; round++) {
    replies.push(...(await atOnce(10, (n) => (n % 2 ? publish(loop) : rotate(loop)))));
  }
  expect(["200", "409 conflict"]).toEqual(expect.arrayContaining(Object.keys(await tally(replies))));

  const won = replies
    .filter(({ status }) => status === 200)
    .map(({ body }) => body)
    .sort((a, b) => a.version - b.version);
  expect(won).not.toEqual([]);
  expect(won.map(({ version }) => version)).toEqual(won.map((_, n) => n + 2));
  const secrets = [first, ...won.flatMap(({ secret }) => secret ?? [])];
  expect(new Set(secrets).size).toBe(secrets.length);
  expect(await expectSound(loop, secrets)).toEqual({ version: won.length + 1, secret: secrets.at(-1) });
});

test("racing publishes that would each make the secret all succeed, and leave one that works", async () => {
  const loop = await stack.publishLoop();
  const answers = await atOnce(4, () => ok(publish(loop)));
  expect(answers.map(({ version }) => version).sort()).toEqual([2, 3, 4, 5]);
  await expectSound(loop, []);
});

test("a slow publish doesn't bring back a secret that was rotated away meanwhile", async () => {
  const loop = await stack.publishLoop(record);
  const old = await loop.secret();
  const [, { secret }] = await overtake(
    stack,
    isHeadWrite,
    () => ok(publish(loop)),
    () => ok(rotate(loop)),
  );
  expect(await expectSound(loop, [old])).toEqual({ version: 3, secret });
});

test("a slow rotation publishes the record that is live by then, and a rival rotation stops it", async () => {
  const loop = await stack.publishLoop(record);
  const rivals = [() => loop.publish({ ...record, name: "Newer" }), () => ok(rotate(loop))];
  const outcomes = [];
  for (const rival of rivals) {
    outcomes.push((await overtake(stack, isHeadWrite, () => outcome(rotate(loop)), rival))[0]);
  }
  expect(outcomes).toEqual(["200", "409 conflict"]);
  expect(await ok(loop.admin.get())).toMatchObject({ name: "Newer", version: 4 });
});

test.each<[string, string, (loop: Loop) => Promise<Reply>]>([
  ["the publish that makes the secret", "anonymous", publish],
  ["staging", "signed_assertion", (loop) => loop.admin.post("/secret/next")],
  ["a rotation", "signed_assertion", rotate],
])("a crash after any write of %s leaves a sound loop, and a retry works", async (_, scheme, act) => {
  for (let skip = 0; ; skip++) {
    const loop = await stack.publishLoop(openRecord(scheme));
    const shown = scheme === "anonymous" ? [] : [await loop.secret()];
    const crash = stack.aws.inject(isWrite, faults.killAfter, { skip });
    const { status } = await act(loop);
    crash.remove();
    if (crash.hits === 0) return expect(skip).toBeGreaterThanOrEqual(3);
    expect(status).toBeGreaterThanOrEqual(500);
    if ((await ok(loop.admin.get())).published.scheme === "anonymous") await loop.signIn();
    else await expectSound(loop, shown);
    await ok(act(loop));
    await expectSound(loop, shown);
  }
});

test("a rotation whose every write loses its answer happens once", async () => {
  const loop = await stack.publishLoop(record);
  const old = await loop.secret();
  const seen = new Set<string>();
  const isFirstTry = (call: SeenCall) =>
    isWrite(call) && seen.size < seen.add(JSON.stringify(call.input)).size;
  const lost = stack.aws.inject(isFirstTry, faults.lostResponse, { times: Infinity });
  const { secret } = await ok(rotate(loop));
  expect(await expectSound(loop, [old])).toEqual({ version: 2, secret });
  expect(lost.hits).toBeGreaterThanOrEqual(3);
});

test("a secret that Secrets Manager is slow to show is waited for", async () => {
  const loop = await stack.publishLoop();
  const lags = [
    ["loops", "PutSecretValue"],
    ["rotate", "GetSecretValue"],
    ["exchange", "GetSecretValue"],
  ].map(([fn, action]) =>
    stack.aws.inject(
      (call) => call.fn === fn && call.action === action && !call.input.VersionStage,
      faults.notVisible,
      { times: 2 },
    ),
  );
  await ok(publish(loop));
  const { secret } = await ok(rotate(loop));
  expect(await expectSound(loop, [])).toEqual({ version: 3, secret });
  expect(lags.map(({ hits }) => hits)).toEqual([2, 2, 2]);
});

test("a secret that stays unseen is a 503: it signs nobody in, and no rotation moves to it", async () => {
  const loop = await stack.publishLoop(record);
  const old = await loop.secret();
  const { next_secret: next } = await ok(loop.admin.post("/secret/next"));
  await stack.coldStart();
  const isUnseen = ({ action, input }: SeenCall) =>
    action === "GetSecretValue" && /^0+3-/.test(`${input.VersionId}`);
  const lag = stack.aws.inject(isUnseen, faults.notVisible, { times: Infinity });
  expect(await Promise.all([exchange(loop, old), exchange(loop, next), rotate(loop)].map(outcome))).toEqual([
    "201",
    "503 unavailable",
    "503 unavailable",
  ]);
  lag.remove();
  expect(await expectSound(loop, [])).toEqual({ version: 1, secret: old });
  expect(await ok(rotate(loop))).toEqual({ secret: next, version: 2 });
});
