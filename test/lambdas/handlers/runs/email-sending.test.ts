import { describe, expect, test } from "vitest";
import { minute } from "../../../../lambdas/rules/time.ts";
import {
  answering,
  awaitCode,
  newMailbox,
  otherThan,
  publishDesk,
  startChat,
} from "../../../support/desk.ts";
import { faults, gate, ok, startStack } from "../../../support/index.ts";
import { atOnce, tally } from "../../../support/outcomes.ts";

const stack = await startStack();
const desk = await publishDesk(stack, answering({ outputs: "done" }), { checked: true });
const atEmail = async () => startChat(await desk.signIn());
const atCode = async () => awaitCode(stack, await desk.signIn());
const spoil = (fault, times = 1) => stack.aws.inject({ action: "SendEmail" }, fault, { times });
const rejected = faults.refuse("MessageRejected");
const unproved = { status: "failed", failure: { code: "email_unproved" } };

describe("a run's emails", () => {
  test("are 5 at most, however they race, and the run fails once the last code is spent", async () => {
    const chat = await atCode();
    const replies = await atOnce(8, chat.resend);
    expect(await tally(replies)).toEqual({ 202: 4, "429 rate_limited": 4 });
    const { body, headers } = await chat.send(newMailbox());
    expect(body).toMatchObject({
      limit: "emails_per_run",
      detail: expect.stringMatching(/new conversation\.$/),
    });
    expect([body.retry_after, headers["retry-after"]]).toEqual([undefined, undefined]);
    expect((await chat.read()).check).toMatchObject({ state: "live", can_resend: false });
    expect(await stack.inbox(chat.address)).toHaveLength(5);
    await atOnce(5, (n) => chat.send(otherThan(chat.code, n)));
    expect(await chat.read()).toMatchObject(unproved);
  });

  test("once used up, fail the run when the last code expires", async () => {
    const chat = await atCode();
    await atOnce(4, chat.resend);
    stack.advanceClock(10 * minute);
    expect(await chat.read()).toMatchObject(unproved);
  });
});

test("a resend reads all its caps' ledgers in one call, and no item twice", async () => {
  const chat = await atCode();
  const { calls } = await stack.aws.record(() => ok(chat.resend()), { fn: "runs" });
  const readsOf = (name) => calls.filter(({ action, table }) => table === name && /Get/.test(action));
  expect([readsOf("limits").length, readsOf("users").length]).toEqual([1, 1]);
});

test("a cap that was full only of an email that then failed has room for the one that waited", async () => {
  const user = await desk.signIn();
  const chat = await awaitCode(stack, user);
  const other = await awaitCode(stack, user, chat.address);
  await atOnce(2, other.resend);
  const mail = gate();
  spoil((call, tools) => mail.fault(call, { ...tools, perform: () => rejected(call, tools) }));
  const first = chat.resend();
  await mail.reached;
  const reading = stack.aws.inject({ table: "limits", action: "BatchGetItem" }, (_call, { perform }) =>
    perform(),
  );
  const secondLook = gate();
  stack.aws.inject({ fn: "runs", table: "runs", action: "GetItem" }, secondLook.fault, { skip: 1 });
  const second = chat.resend();
  await secondLook.reached;
  await expect.poll(() => reading.hits).toBe(1);
  mail.release();
  expect((await first).status).toBe(502);
  secondLook.release();
  expect((await second).status).toBe(202);
});

describe("an email that fails", () => {
  test("is told to the user, spends no cap, and can be tried again under the same key", async () => {
    const chat = await atEmail();
    const address = newMailbox();
    spoil(rejected, 6);
    for (let failures = 0; failures < 6; failures++) {
      expect((await chat.send(address, "email", "k")).body).toMatchObject({
        status: 502,
        code: "mail_failed",
      });
    }
    await ok(chat.send(address, "email", "k"));
    expect(await chat.say(await stack.codeSentTo(address))).toMatchObject({ status: "completed" });
  });

  test("with no answer from SES may have gone out, so it is counted and its code works", async () => {
    const user = await desk.signIn();
    const chat = await startChat(user);
    const address = newMailbox();
    spoil(faults.lostResponse, 6);
    expect((await chat.send(address)).body.detail).toMatch(/may not have been sent/);
    expect(await tally(await atOnce(5, chat.resend))).toEqual({
      "502 mail_failed": 4,
      "429 rate_limited": 1,
    });
    expect((await (await startChat(user)).send(address)).body.limit).toBe("emails_per_address");
    expect(await stack.inbox(address)).toHaveLength(5);
    expect(await chat.say(await stack.codeSentTo(address))).toMatchObject({ status: "completed" });
  });

  test("for SES's rate alone is sent again unseen", async () => {
    const throttled = spoil(faults.throttle, 2);
    expect(await stack.inbox((await atCode()).address)).toHaveLength(1);
    expect(throttled.hits).toBe(2);
  });

  test("for SES's daily quota is not sent again, and the user is told how long to wait", async () => {
    const chat = await atEmail();
    spoil(faults.refuse("Throttling", 400, "Daily message quota exceeded."));
    const { result, calls } = await stack.aws.record(() => chat.send(newMailbox()), { service: "ses" });
    expect(calls).toHaveLength(1);
    expect(result.body).toMatchObject({ code: "mail_failed", detail: expect.stringMatching(/tomorrow\.$/) });
    await expect.poll(stack.logText).toMatch(/"error":"DailyQuota","operation":"SES.SendEmail"/);
  });

  test("to a given address shows in the run, until a resend works", async () => {
    const email = newMailbox();
    spoil(rejected);
    const chat = await startChat(await desk.signIn("shopper", { email }));
    expect((await chat.read()).check).toMatchObject({
      state: "unsent",
      tries_left: 0,
      problem: expect.stringMatching(/not be sent/),
    });
    expect((await chat.send("123456")).body.code).toBe("code_expired");
    await ok(chat.resend());
    expect((await chat.read()).check).toMatchObject({ tries_left: 5, problem: null });
  });

  test("is never answered as sent to a repeat that came meanwhile", async () => {
    const chat = await atEmail();
    const address = newMailbox();
    const mail = gate();
    spoil((call, tools) => mail.fault(call, { ...tools, perform: () => rejected(call, tools) }));
    const first = chat.send(address, "email", "k");
    await mail.reached;
    const secondLook = gate();
    stack.aws.inject({ fn: "runs", table: "runs", action: "GetItem" }, secondLook.fault, { skip: 1 });
    const repeat = chat.send(address, "email", "k");
    await Promise.race([secondLook.reached, repeat]);
    mail.release();
    secondLook.release();
    expect([(await first).status, (await repeat).status]).toEqual([502, 202]);
    expect(await stack.inbox(address)).toHaveLength(1);
  });

  test("because the function died is sent by a repeat", async () => {
    const chat = await atEmail();
    const address = newMailbox();
    spoil(faults.killBefore);
    expect((await chat.send(address, "email", "k")).status).toBeGreaterThanOrEqual(500);
    stack.advanceClock(10_000);
    await ok(chat.send(address, "email", "k"));
    expect(await stack.inbox(address)).toHaveLength(1);
    expect(await chat.read()).toMatchObject({ waiting_for: "code", check: { tries_left: 5 } });
  });

  test("because the function died, and was the run's last, fails the run", async () => {
    const chat = await atCode();
    await atOnce(3, chat.resend);
    spoil(faults.killBefore);
    await chat.send(newMailbox());
    stack.advanceClock(2 * minute);
    expect(await chat.read()).toMatchObject(unproved);
  });

  test("to a corrected address leaves the first code void, whatever is refused next", async () => {
    const user = await desk.signIn();
    const chat = await awaitCode(stack, user);
    const corrected = newMailbox();
    spoil(rejected);
    expect((await chat.send(corrected)).body.code).toBe("mail_failed");
    await atOnce(4, (await awaitCode(stack, user, corrected)).resend);
    expect((await chat.resend()).body.limit).toBe("emails_per_address");
    expect((await chat.send(chat.code)).body.code).toBe("code_expired");
  });
});
