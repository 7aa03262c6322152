import { expect, test } from "vitest";
import { answering, publishDesk } from "../../../support/desk.ts";
import { ok, runToRest, startStack } from "../../../support/index.ts";

const stack = await startStack();
const writing = (collection, ...items) => items.map((item) => ({ collection, item }));
const desk = await publishDesk(
  stack,
  answering({ writes: [...writing("returns", 1, { order: "A1" }, null), ...writing("notes", "a note")] }),
);
const first = await runToRest(desk.user);
const second = await runToRest(desk.key, "hi", { subject: "other" });

test("a key lists the declared collections", async () => {
  const page = await ok(desk.key.get("/collections?limit=1"));
  expect(page.items).toEqual([{ name: "returns" }]);
  const next = await ok(desk.key.get(`/collections?cursor=${page.next_cursor}`));
  expect(next).toEqual({ items: [{ name: "notes" }], next_cursor: null });
});

test("entries come newest first, in pages, each with its run and subject", async () => {
  const page = await ok(desk.key.get("/collections/returns?limit=4"));
  const next = await ok(desk.key.get(`/collections/returns?cursor=${page.next_cursor}`));
  const entriesOf = ({ id, subject }) =>
    [null, { order: "A1" }, 1].map((item) => ({ run_id: id, subject, item }));
  expect([...page.items, ...next.items]).toMatchObject([...entriesOf(second), ...entriesOf(first)]);
  expect([page.items.length, next.next_cursor]).toEqual([4, null]);
});

test("a collection belongs to its loop", async () => {
  const other = await publishDesk(stack, answering({}));
  expect((await ok(other.key.get("/collections/returns"))).items).toEqual([]);
  expect((await other.key.get("/collections/orders")).body.code).toBe("not_found");
});
