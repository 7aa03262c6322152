import { expect, test } from "vitest";
import { calling, keysOf, openChat, publishDesk } from "../support/desk.ts";
import { ok, startStack, waitFor } from "../support/index.ts";

const stack = await startStack();

test("a call that is repeated as unknown keeps its key, though the first one's result comes in that turn", async () => {
  const [firstResult, secondAnswer] = [Promise.withResolvers(), Promise.withResolvers()];
  const { loop, user, runner, tools } = await publishDesk(stack, ({ body: { messages } }) => {
    if (messages.length === 1) return calling("refund");
    return messages.at(-1).role === "user" ? secondAnswer.promise : { say: "Refunded." };
  });
  tools.handle = () => firstResult.promise;
  const chat = await openChat(user, "Refund me");
  await waitFor(() => tools.requests.length);
  await ok(chat.stop());
  await ok(chat.send("Try again"));
  const { body } = await waitFor(() => runner.requests[1]);
  expect(body.messages[2].result.outcome).toBe("unknown");

  firstResult.resolve({ refund: "re_1" });
  await waitFor(async () => (await loop.admin.get(`/runs/${chat.id}`)).text.includes("re_1"));
  secondAnswer.resolve(calling("refund"));
  await chat.rest();
  expect(keysOf(tools.requests)).toEqual(Array(2).fill(`${chat.id}-turn-1-call-1`));
});
