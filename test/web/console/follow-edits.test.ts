import { expect, test } from "vitest";
import { followEdits } from "../../../web/console/views/loops/follow-edits.ts";
import { fc } from "../../support/seeded.ts";

test("a problem stays on its line, or goes with it", async () => {
  const checked = Array.from({ length: 12 }, (_, index) => `line ${index + 1}`);
  const problems = checked.map((message, index) => ({ path: "", line: index + 1, message }));
  const edit = [fc.nat(12), fc.nat(12), fc.array(fc.constantFrom("", "typed"))];
  await fc.assert(
    fc.property(...edit, fc.constantFrom("\n", "\r\n"), (start, removed, added, ending) => {
      const lines = checked.toSpliced(start, removed, ...added);
      const followed = followEdits(problems, checked.join(ending), lines.join("\n"));
      expect(followed.map(({ line }) => lines[line - 1])).toEqual(
        checked.filter((each) => lines.includes(each)),
      );
      for (const { line, message } of followed) expect(lines[line - 1]).toBe(message);
    }),
  );
});
