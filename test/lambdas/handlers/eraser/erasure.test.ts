import { expect, test } from "vitest";
import { mockServer, ok, openRecord, runToRest, startStack } from "../../../support/index.ts";
import { interruptEraser, laterSweep } from "../../../support/traces.ts";

const stack = await startStack();

const runner = await mockServer(({ body }) => ({
  writes: Array.from({ length: 30 }, (_, item) => ({ collection: body.messages[0].text, item })),
  outputs: {},
}));

/** A loop with keys, runs, and entries in a collection that its latest version no longer names. */
async function usedLoop() {
  const record = (name) => openRecord("anonymous", { runner: { url: runner.url }, collections: [name] });
  const loop = await stack.publishLoop(record("former"));
  const key = await loop.mintKey();
  const first = await runToRest(key, "former");
  expect(first.status).toBe("completed");
  await loop.publish(record("present"));
  const later = await Promise.all(Array.from({ length: 3 }, () => runToRest(key, "present")));
  return { ...loop, runIds: [first, ...later].map(({ id }) => id) };
}

async function traces({ id, runIds }) {
  const counts = {};
  for (const name of ["loops", "keys", "runs", "collections"]) {
    counts[name] = (await stack.table(name).rows()).filter((row) => JSON.stringify(row).includes(id)).length;
  }
  const steps = (await stack.table("steps").rows()).filter(({ pk }) => runIds.includes(pk));
  return { ...counts, steps: steps.length };
}

const none = { loops: 0, keys: 0, runs: 0, steps: 0, collections: 0 };

test("a deleted loop's data is erased after a pause, and no other loop's", async () => {
  const doomed = await usedLoop();
  const spared = await usedLoop();
  const whole = await traces(spared);
  expect(whole).toMatchObject({ keys: 1, runs: 4, steps: 4, collections: 120 });
  await ok(doomed.admin.delete(""));
  await stack.sweep();
  expect(await traces(doomed)).toMatchObject({ runs: 4 });

  await laterSweep(stack);
  expect([await traces(doomed), await traces(spared)]).toEqual([none, whole]);
});

const tables = ["collections", "steps", "runs", "keys", "loops"];

test.each(tables)(
  "an erasure that is interrupted in %s, and then again and again, leaves nothing",
  async (first) => {
    const doomed = await usedLoop();
    await ok(doomed.admin.delete(""));
    await interruptEraser(stack, first, tables);
    await stack.sweep();
    expect(await traces(doomed)).toEqual(none);
  },
);
