import { describe, expect, test, vi } from "vitest";
import { actAs } from "../../../support/act-as.ts";
import { faults, type Loop, ok, openRecord, startStack, waitFor } from "../../../support/index.ts";
import { openSocket } from "../../../support/sockets.ts";

vi.mock("../../../../lambdas/aws/log.ts");

const stack = await startStack();

// The service runs in this process, with the worker's variables and under the worker's role.
await actAs(stack, "worker");
const { findSockets, sendFrame } = await import("../../../../lambdas/services/push/sockets.ts");
const { loadLiveLoop } = await import("../../../../lambdas/store/loops.ts");

const site = "https://www.example.com";
const record = openRecord("signed_assertion");
const shopper = { realm: "signed_assertion", subject: "shopper" };
const hello = { type: "text", run: "run_1", turn: 1, offset: 0, text: "Héllo 👋" } as const;
const always = { times: Number.POSITIVE_INFINITY };

const find = async (loop: Loop, user = shopper) => findSockets(await loadLiveLoop(loop.publicId), user);

async function listening() {
  const loop = await stack.publishLoop(record);
  const client = await openSocket(await loop.signInAs("shopper", {}, { headers: { origin: site } }));
  const [socket] = await find(loop);
  return { loop, client, socket };
}

async function later<T>(ms: number, action: () => Promise<T>) {
  const clock = vi.spyOn(Date, "now").mockReturnValue(Date.now() + ms);
  return action().finally(() => clock.mockRestore());
}

test("one consistent query finds a user's sockets, and nobody else's", async () => {
  const { loop, client } = await listening();
  const secondTab = await openSocket(await loop.signInAs("shopper"));
  await openSocket(await loop.signInAs("someone else"));
  await openSocket(await (await stack.publishLoop(record)).signInAs("shopper"));
  const head = await loadLiveLoop(loop.publicId);
  const { result, calls } = await stack.aws.record(() => findSockets(head, shopper));
  expect(calls).toMatchObject([{ action: "Query", input: { ConsistentRead: true } }]);
  expect(await Promise.all(result.map((socket) => sendFrame(socket, hello)))).toEqual([true, true]);
  expect([await client.frame(), await secondTab.frame()]).toEqual([hello, hello]);
  expect(await find(loop, { ...shopper, realm: "key" })).toEqual([]);
});

describe("a socket is left out, and closed,", () => {
  const delivery = (change: object) => ({ ...record, delivery: { ...record.delivery, ...change } });

  test.for<[string, (loop: Loop) => Promise<unknown>]>([
    ["after a rotation", (loop) => ok(loop.admin.post("/secret/rotate", { fresh: true }))],
    ["after a change of scheme", (loop) => loop.publish(openRecord("anonymous"))],
    ["once its site is delisted", (loop) => loop.publish(delivery({ origins: ["https://b.example.com"] }))],
    ["once its way in is removed", (loop) => loop.publish(delivery({ kinds: ["embed", "api"] }))],
  ])("%s", async ([, takeAway]) => {
    const { loop, client } = await listening();
    await takeAway(loop);
    expect(await find(loop)).toEqual([]);
    expect(await client.closed).toBe(1000);
  });

  test("once its token has expired", async () => {
    const { loop, client } = await listening();
    expect(await later(3_600_000, () => find(loop))).toEqual([]);
    expect(await client.closed).toBe(1000);
  });

  test("in the console, once its member is removed or their login has expired", async () => {
    const loop = await stack.publishLoop(record);
    const member = await stack.person("member");
    await loop.addMember(member);
    const user = { realm: "chat", subject: `${member.id}` };

    const expiring = await openSocket(member.under(`/loops/${loop.id}`));
    expect(await later(30 * 86_400_000, () => find(loop, user))).toEqual([]);
    const removed = await openSocket(member.under(`/loops/${loop.id}`));
    expect(await find(loop, user)).toHaveLength(1);
    await ok(loop.owner.delete(`/accounts/${loop.accountId}/members/${member.id}`));
    expect(await find(loop, user)).toEqual([]);
    expect([await expiring.closed, await removed.closed]).toEqual([1000, 1000]);
  });
});

test("a head from before a rotation doesn't close a socket from after it", async () => {
  const loop = await stack.publishLoop(record);
  const stale = await loadLiveLoop(loop.publicId);
  await ok(loop.admin.post("/secret/rotate", { fresh: true }));
  await openSocket(await loop.signInAs("shopper"));
  expect(await findSockets(stale, shopper)).toEqual([]);
  expect(await find(loop)).toHaveLength(1);
});

test("a connection that has gone is forgotten, unless its handshake may be under way", async () => {
  const { loop, client, socket } = await listening();
  const missed = stack.aws.inject({ fn: "sockets" }, faults.refuse("ValidationException"));
  await client.close();
  await waitFor(() => missed.hits);
  expect(await sendFrame(socket, hello)).toBe(false);
  expect(await find(loop)).toHaveLength(1);
  expect(await later(31_000, () => sendFrame(socket, hello))).toBe(false);
  expect(await find(loop)).toEqual([]);
});

test.for(["error", "throttle", "hang"] as const)("a send that meets %s fails, at one try", async (fault) => {
  const { loop, socket } = await listening();
  const spoiled = stack.aws.inject({ service: "execute-api" }, faults[fault], always);
  expect([await sendFrame(socket, hello), spoiled.hits]).toEqual([false, 1]);
  expect(await find(loop)).toHaveLength(1);
});

test("an oversized frame is refused, and the socket stays", async () => {
  const { client, socket } = await listening();
  expect(await sendFrame(socket, { ...hello, text: "x".repeat(32 * 1024) })).toBe(false);
  await sendFrame(socket, hello);
  expect(await client.frame()).toEqual(hello);
});

test("while the table fails, there are no sockets", async () => {
  const { loop } = await listening();
  stack.aws.inject({ table: "connections" }, faults.error, always);
  expect(await find(loop)).toEqual([]);
});

// Last, since this process keeps what it has cached of the root secret.
test("a socket outlives one replacement of the root secret, like its token, but not two", async () => {
  const { loop, client } = await listening();
  const found = [];
  for (const [index, letter] of ["a", "b"].entries()) {
    await stack.replaceRootSecret(letter.repeat(64));
    found.push((await later((index + 1) * 360_000, () => find(loop))).length);
  }
  expect([found, await client.closed]).toEqual([[1, 0], 1000]);
});
