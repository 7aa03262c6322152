import { expect, test } from "vitest";
import { startStack } from "../../../support/index.ts";
import { atOnce } from "../../../support/outcomes.ts";

const stack = await startStack();

test("one sweep reaches every loop that has closures, however many pages they fill", async () => {
  const loops = stack.table("loops");
  const notes = async () => (await loops.rows()).filter(({ pk }) => pk === "closing");
  // These loops are gone, so a sweep that reaches a note deletes it.
  await atOnce(120, (number) => {
    const loopId = `lp_${String(number).padStart(22, "0")}`;
    return loops.put({ pk: "closing", sk: loopId, loopId, notedAt: stack.now() });
  });
  expect(await notes()).toHaveLength(120);
  await stack.sweep();
  expect(await notes()).toEqual([]);
});
