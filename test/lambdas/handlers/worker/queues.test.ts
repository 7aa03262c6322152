import { expect, test } from "vitest";
import { day, minute, second } from "../../../../lambdas/rules/time.ts";
import { answering, listedIds, openChat, outwait, publishDesk, startChat } from "../../../support/desk.ts";
import { faults, ok, runToRest, startStack } from "../../../support/index.ts";

const stack = await startStack();

test("a fault in the worker is tried again soon, and the log names the run", async () => {
  const { user } = await publishDesk(stack, answering({ outputs: 1 }));
  stack.aws.inject({ fn: "worker", table: "runs" }, faults.refuse("AccessDeniedException"));
  const run = await runToRest(user);
  expect(run.status).toBe("completed");
  expect(stack.logText()).toContain(`"run_id":"${run.id}","error":"AccessDeniedException"`);
});

test.each([
  ["user", "problem"],
  ["key", "failure"],
])("a %s's run that breaks the worker every time is given up, and can be retried", async (who, field) => {
  const desk = await publishDesk(stack, answering({ outputs: 1 }));
  const outage = stack.aws.inject({ fn: "worker", table: "loops" }, faults.refuse("AccessDeniedException"), {
    times: Infinity,
  });
  const chat = await openChat(desk[who]);
  expect((await outwait(stack, chat))[field].code).toBe("undeliverable");
  expect(stack.logText()).toContain(`"run_id":"${chat.id}","DeadLetters":1`);
  outage.remove();
  await ok(chat.retry());
  expect(await chat.rest()).toMatchObject({ status: "completed" });
});

test("a start or a message that can't be queued is accepted, and begun by the next sweep but one", async () => {
  const { key, runner } = await publishDesk(stack, answering({ say: "Hello." }));
  const old = await startChat(key);
  const outage = stack.aws.inject({ action: "SendMessage" }, faults.refuse("AccessDenied"), {
    times: Infinity,
  });
  const fresh = await openChat(key);
  await ok(old.send("more"));
  stack.advanceClock(10 * second);
  await stack.sweep();
  expect(outage.hits).toBeGreaterThanOrEqual(2);
  outage.remove();
  await stack.sweep();
  expect(await Promise.all([old.rest(), fresh.rest()])).toMatchObject([
    { message_count: 4 },
    { message_count: 2 },
  ]);
  expect(runner.requests).toHaveLength(3);
});

test("the schedule sets a timer for a sweep every 10 seconds of its minute", async () => {
  const { calls } = await stack.aws.record(() => stack.local.lambda.invoke("sweeper", {}), {
    action: "SendMessage",
  });
  expect(calls.map(({ input }) => input.DelaySeconds).sort()).toEqual([10, 20, 30, 40, 50]);

  const { key } = await publishDesk(stack, answering({ outputs: 1 }));
  const unqueued = stack.aws.inject({ fn: "runs", action: "SendMessage" }, faults.refuse("AccessDenied"));
  const chat = await openChat(key);
  expect(unqueued.hits).toBe(1);
  stack.advanceClock(20 * second);
  expect(await chat.rest()).toMatchObject({ status: "completed" });
});

test("a run fails 7 days into a wait, and the sweep then files it so", async () => {
  const { key } = await publishDesk(stack, answering({}));
  const left = await startChat(key);
  const kept = await startChat(key);
  stack.advanceClock(7 * day - 10 * minute);
  await stack.sweep();
  await kept.say("still here");
  expect(await left.read()).toMatchObject({ status: "waiting" });

  stack.advanceClock(10 * minute);
  const expired = { status: "failed", waiting_for: null, failure: { code: "expired" } };
  expect(await left.read()).toMatchObject(expired);
  expect((await left.send("too late")).body.code).toBe("conflict");
  expect(await listedIds(key, "status=waiting")).toEqual([kept.id]);
  await stack.sweep();
  expect(await listedIds(key, "status=failed")).toEqual([left.id]);
  expect(await left.read()).toMatchObject(expired);
});
