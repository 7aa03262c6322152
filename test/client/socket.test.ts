import { once } from "node:events";
import { afterEach, expect, test, vi } from "vitest";
import { textsOf } from "../support/desk.ts";
import { mockGate } from "./mock-gate.ts";

afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllGlobals();
});

const never = () => new Promise(() => {});
const next = async (watch) => (await watch.next()).value;

/** A run that is working on "Hello", with the socket open. */
async function started() {
  const gate = await mockGate();
  const { runs } = gate.client;
  const { id } = await runs.start("Hello");
  await expect.poll(gate.openSockets).toBe(1);
  await gate.push();
  return { gate, runs, id };
}

test("yields the reply as it is written, and its end, with no further read", async () => {
  const { gate, runs, id } = await started();
  const watch = runs.watch(id);
  expect(await next(watch)).toMatchObject({ status: "working", partial: null });
  gate.before.read = never;

  await gate.push(gate.text(0, "Good"), "not JSON", "null", { message: "Forbidden" });
  expect((await next(watch)).partial).toBe("Good");
  await gate.push(gate.text(4, " day"));
  expect((await next(watch)).partial).toBe("Good day");
  await gate.push(gate.text(0, ""));
  expect((await next(watch)).partial).toBe(null);
  await gate.push(gate.text(0, "Hi"), gate.answer("Hi there"));
  expect(await Array.fromAsync(watch, (run) => [textsOf(run), run.partial])).toEqual([
    [["Hello", "Hi there"], null],
  ]);
});

test("keeps frames that come before the watch begins", async () => {
  const { gate, runs, id } = await started();
  await gate.push(gate.text(0, "Good"), gate.text(4, " day"));
  expect((await next(runs.watch(id))).partial).toBe("Good day");
});

test("a message does not wait for the socket, and a reply does without it", async () => {
  const gate = await mockGate();
  gate.before.sockets = never;
  const { id } = await gate.client.runs.start("Hello");
  const watch = gate.client.runs.watch(id);
  await next(watch);
  gate.answer("Hi");
  expect(textsOf(await next(watch))).toEqual(["Hello", "Hi"]);
  expect(gate.signIns).toBe(1);
});

test("one socket serves a conversation, and no message is read twice", async () => {
  const { gate, runs, id } = await started();
  gate.answer("One");
  await runs.wait(id);
  await runs.send(id, "Again");
  const waiting = runs.wait(id);
  await gate.push({ ...gate.answer("Two"), view: undefined });
  expect(textsOf(await waiting)).toEqual(["Hello", "One", "Again", "Two"]);
  expect(gate.reads().slice(0, 2)).toEqual([undefined, "after=2"]);
  expect(gate.opened).toHaveLength(1);
});

test("a dropped socket is replaced, and what it missed is read", async () => {
  const { gate, runs, id } = await started();
  const watch = runs.watch(id);
  await next(watch);
  gate.store({}, { role: "assistant", text: "One moment." });
  gate.opened[0].terminate();
  expect(textsOf(await next(watch))).toEqual(["Hello", "One moment."]);
  await expect.poll(() => gate.opened).toHaveLength(2);
  await gate.push(gate.text(0, "Found"));
  expect((await next(watch)).partial).toBe("Found");
});

test("a socket that goes silent is covered by a slow read", async () => {
  const { gate, runs, id } = await started();
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  const watch = runs.watch(id);
  await next(watch);
  gate.answer("Hi");
  await vi.advanceTimersByTimeAsync(6250);
  expect(textsOf(await next(watch))).toEqual(["Hello", "Hi"]);
  expect(gate.reads()).toHaveLength(2);
});

test("a new token gets a new socket", async () => {
  const { gate, runs, id } = await started();
  await next(runs.watch(id));
  gate.stoppedToken = "token1";
  await runs.get(id);
  await expect.poll(() => gate.opened.map(({ ticket }) => ticket)).toEqual(["token1", "token2"]);
  await expect.poll(gate.openSockets).toBe(1);
});

test("signing out closes the socket and ends a watch, with no new sign-in", async () => {
  const { gate, runs, id } = await started();
  const watch = runs.watch(id);
  await next(watch);
  await gate.client.signOut();
  await expect(watch.next()).rejects.toMatchObject({ code: "unauthenticated" });
  await expect.poll(gate.openSockets).toBe(0);
  expect(gate.signIns).toBe(1);
});

test("follows a waiting run through another tab's message, until it ends", async () => {
  const { gate, runs, id } = await started();
  gate.answer("Hi");
  const watch = runs.watch(id, { follow: true });
  expect((await next(watch)).status).toBe("waiting");
  await gate.push(gate.store({ status: "working" }, { role: "user", text: "Bye" }), gate.text(0, "So"));
  expect(await next(watch)).toMatchObject({ message_count: 3, partial: "So" });
  await gate.push(gate.store({ status: "completed" }));
  expect(await Array.fromAsync(watch, ({ status }) => status)).toEqual(["completed"]);
});

test("a page's socket is kept alive, and closed after five idle minutes", async () => {
  vi.stubGlobal("document", new EventTarget());
  const gate = await mockGate();
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "setInterval", "clearInterval"] });
  gate.client.runs.connect();
  while (gate.opened.length === 0) await new Promise(setImmediate);
  await gate.push();
  const [socket] = gate.opened;
  await Promise.all([once(socket, "message"), vi.advanceTimersByTimeAsync(290_000)]);
  await gate.push();
  await Promise.all([once(socket, "close"), vi.advanceTimersByTimeAsync(10_000)]);
  expect(gate.opened).toHaveLength(1);
});
