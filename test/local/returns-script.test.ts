import { expect, test } from "vitest";
import { nextMove } from "../../local/demo/returns-script.ts";
import { fc } from "../support/seeded.ts";

const results = {
  find_orders: {
    orders: [
      { order: "A1", item: "rain jacket", delivered: "today" },
      { order: "A2", item: "trail boots", delivered: "today" },
      { order: "A3", item: "wool socks", delivered: "today" },
    ],
  },
  send_label: { label: "RMA-1", sent_to: "[email_abcdefghijkl]" },
};

/** Plays Loopgate's part until the desk finishes or the shopper's replies run out. */
function converse(replies, resultOf = (tool) => results[tool]) {
  const messages = [];
  const said = [];
  for (const text of replies) {
    messages.push({ role: "user", text });
    for (let move = {}, turn = 0; turn === 0 || move.calls; turn++) {
      expect(turn).toBeLessThan(20);
      move = nextMove({ messages });
      messages.push({ role: "assistant", text: move.say ?? "" });
      if (move.say) said.push(move.say);
      if (move.outputs) return { said, outputs: move.outputs };
      for (const { tool } of move.calls ?? []) messages.push({ role: "tool", tool, result: resultOf(tool) });
    }
  }
  return { said };
}

test("any four messages end in a return, and the desk first says that it is a script", async () => {
  const text = fc.oneof(
    fc.string({ unit: "grapheme" }),
    fc.constantFrom("2", "boots", "help", "the last one"),
  );
  await fc.assert(
    fc.property(fc.array(text, { minLength: 4, maxLength: 4 }), (replies) => {
      const { said, outputs } = converse(replies);
      expect(said[0]).toContain("script");
      expect(replies).toContain(outputs.reason);
    }),
    { numRuns: 300 },
  );
});

test.each([
  [["My BOOT leaks"], "A2"],
  [["Order a3, please"], "A3"],
  [["Hello", "2."], "A2"],
  [["Hello", "the third one"], "A3"],
  [["I have 2 questions", "socks"], "A3"],
  [["Hello", "What?", "two"], "A2"],
  [["Hello", "What?", "No idea"], "A1"],
])("%j picks order %s", (replies, order) => {
  expect(converse([...replies, "Not like my socks"]).outputs).toMatchObject({
    order,
    reason: "Not like my socks",
  });
});

test.each(["find_orders", "send_label"])(
  "a failure of %s is told, and the next message retries",
  (broken) => {
    let failures = 1;
    const resultOf = (tool) => (tool === broken && failures-- > 0 ? { error: "Down." } : results[tool]);
    const { said, outputs } = converse(["boots", "Too small", "Again"], resultOf);
    expect(said).toContainEqual(expect.stringContaining(`${broken} tool failed`));
    expect(outputs).toMatchObject({ order: "A2", label: "RMA-1" });
  },
);
