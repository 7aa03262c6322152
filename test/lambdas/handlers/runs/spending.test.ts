import { describe, expect, test } from "vitest";
import { minute } from "../../../../lambdas/rules/time.ts";
import { answering, calling, chatOf, publishDesk, startChat, toNextDay } from "../../../support/desk.ts";
import { newAddress, ok, runToRest, startStack } from "../../../support/index.ts";
import { atOnce, tally } from "../../../support/outcomes.ts";

const stack = await startStack();

describe("per_subject_budget", () => {
  const limits = { per_subject_budget: "0.8/30m" };

  test("refuses runs and messages once reached, until the charge that tipped it has left", async () => {
    const { user, key, signIn } = await publishDesk(stack, answering({ cost: 0.1 }, { cost: 0.7 }, {}), {
      limits,
    });
    const chat = await startChat(user);
    stack.advanceClock(10 * minute);
    expect(await chat.say("more")).toMatchObject({ cost: 0.8, status: "waiting" });

    const refused = await chat.send("more");
    const overBudget = { status: 429, limit: "per_subject_budget" };
    expect(refused.body).toMatchObject(overBudget);
    expect(refused.body.detail).toMatch(/You can try again in about (19|20) minutes\.$/);
    expect((await user.post("/runs", { input: "hi" })).body).toMatchObject(overBudget);
    expect((await key.post("/runs", { input: "hi", subject: "shopper" })).body).toMatchObject(overBudget);
    await startChat(await signIn("other"));

    stack.advanceClock(Number(refused.headers["retry-after"]) * 1000);
    expect((await chat.send("more")).status).toBe(202);
  });

  test("counts every one of several turns that end at once, and survives a publish", async () => {
    const { loop, record, user } = await publishDesk(stack, answering({ cost: 0.1, outputs: 1 }), { limits });
    await atOnce(7, () => runToRest(user));
    await loop.publish(record);
    await runToRest(user);
    expect((await user.post("/runs", { input: "hi" })).body.limit).toBe("per_subject_budget");
  });

  test("is overshot by one message at most, however many runs start at once", async () => {
    const script = answering({ ...calling("find_order"), cost: 0 }, { cost: 1 });
    const { user, key } = await publishDesk(stack, script, { limits: { per_subject_budget: "1/1d" } });
    const callers = [user, key];
    const starts = await atOnce(20, (n) =>
      callers[n % 2].post("/runs", { input: "hi", subject: n % 2 ? "shopper" : null }),
    );
    // The turns go one at a time, and a reader for each run would crowd them out.
    const runs = [];
    for (const { body } of starts.filter(({ status }) => status === 201))
      runs.push(await chatOf(key, body.id).rest());
    expect(runs.reduce((sum, { cost }) => sum + cost, 0)).toBe(1);
    const refused = runs
      .filter(({ cost }) => cost === 0)
      .map(({ problem, failure }) => (problem ?? failure).code);
    expect(new Set(refused)).toEqual(new Set(["rate_limited"]));
  });

  test("lets a message that passes it finish", async () => {
    const script = answering({ ...calling("find_order"), cost: 5 }, { say: "Found.", cost: 1 });
    const { user } = await publishDesk(stack, script, { limits });
    expect(await runToRest(user)).toMatchObject({ cost: 6, problem: null, message_count: 2 });
  });

  test("is charged for an answer that can't be used", async () => {
    const { user } = await publishDesk(stack, answering({ say: 1, cost: 5 }), { limits });
    const chat = await startChat(user);
    expect(await chat.read()).toMatchObject({ cost: 5, problem: { code: "runner_failed" } });
    expect((await chat.retry()).body.limit).toBe("per_subject_budget");
  });

  test("spends no run on a start that it refuses", async () => {
    const both = { limits: { ...limits, per_subject_runs: "2/1d" } };
    const { user } = await publishDesk(stack, answering({ cost: 5 }), both);
    await runToRest(user);
    const { body } = await user.post("/runs", { input: "hi" });
    stack.advanceClock(body.retry_after * 1000);
    await runToRest(user);
    expect((await user.post("/runs", { input: "hi" })).body.limit).toBe("per_subject_runs");
  });
});

describe("daily_turns", () => {
  test("is an exact ceiling on requests to the runner, until midnight UTC", async () => {
    toNextDay(stack);
    const limits = { per_subject_runs: "6/30d" };
    const { user, key, runner, signIn } = await publishDesk(stack, answering({}), { dailyTurns: 5, limits });
    const chat = await startChat(user);
    expect(await tally(await atOnce(12, () => key.post("/runs", { input: "hi" })))).toEqual({
      201: 4,
      "429 rate_limited": 8,
    });
    const start = () => user.post("/runs", { input: "hi" });
    for (const send of [
      () => chat.send("more"),
      () => user.post("/search", { query: "boots" }),
      ...Array(6).fill(start),
    ]) {
      expect((await send()).body.limit).toBe("daily_turns");
    }
    await stack.settle();
    expect(runner.requests).toHaveLength(5);
    expect(await chat.read()).toMatchObject({ waiting_for: "message", message_count: 1, problem: null });

    toNextDay(stack);
    expect(await runToRest(await signIn())).toMatchObject({ status: "waiting" });
  });

  test("that runs out in mid-message ends only the turn, and says when to come back", async () => {
    toNextDay(stack);
    const { user, signIn, tools } = await publishDesk(stack, answering(calling("refund"), { say: "Done." }), {
      dailyTurns: 1,
    });
    const { id, problem } = await runToRest(user);
    expect(problem).toMatchObject({
      code: "daily_turns",
      detail: expect.stringMatching(/try again in about/),
    });
    stack.advanceClock(problem.retry_after * 1000);
    const chat = chatOf(await signIn(), id);
    await ok(chat.retry());
    expect((await chat.rest()).messages.at(-1).text).toBe("Done.");
    expect(tools.requests).toHaveLength(1);
  });
});

describe("one visitor can't use up a loop", () => {
  async function anonymousDesk(options) {
    const desk = await publishDesk(stack, answering({}), options);
    await desk.loop.publish({ ...desk.record, identity: { ...desk.record.identity, kind: "anonymous" } });
    return { ...desk, visitorAt: (from) => desk.loop.signIn({}, { from }) };
  }

  test("by default each has a tenth of the day, but at least 20 turns", async () => {
    toNextDay(stack);
    const { visitorAt, runner } = await anonymousDesk({ dailyTurns: 50 });
    const office = newAddress();
    const chat = await startChat(await visitorAt(office));
    for (let sent = 1; sent < 20; sent++) await chat.say("more");
    const refused = await chat.send("more");
    expect(refused.body).toMatchObject({
      status: 429,
      limit: expect.stringMatching(/^per_(subject|ip)_turns$/),
    });
    expect(await chat.read()).toMatchObject({ waiting_for: "message", message_count: 20 });
    expect((await (await visitorAt(office)).post("/runs", { input: "hi" })).body.limit).toBe("per_ip_turns");
    await startChat(await visitorAt(newAddress()));
    expect(runner.requests).toHaveLength(21);
  });

  test("a visitor who is refused spends nothing of their network's turns", async () => {
    const { visitorAt } = await anonymousDesk({
      limits: { per_subject_turns: "1/1h", per_ip_turns: "2/1h" },
    });
    const office = newAddress();
    const visitor = await visitorAt(office);
    const chat = await startChat(visitor);
    expect((await chat.send("more")).body.limit).toBe("per_subject_turns");
    expect((await visitor.post("/search", { query: "boots" })).body.limit).toBe("per_subject_turns");
    await startChat(await visitorAt(office));
  });

  test("the live version's limit holds for a run that is already open", async () => {
    const { loop, record, user } = await publishDesk(stack, answering({}));
    const chat = await startChat(user);
    await loop.publish({
      ...record,
      identity: { ...record.identity, limits: { per_subject_turns: "1/1h" } },
    });
    expect((await chat.send("more")).body.limit).toBe("per_subject_turns");
  });

  test("a key acting as itself has no such limit", async () => {
    const { key } = await publishDesk(stack, answering({}), { limits: { per_subject_turns: "1/1h" } });
    expect(await (await startChat(key)).say("more")).toMatchObject({ message_count: 2 });
  });
});
