import { describe, expect, test } from "vitest";
import { type Client, type Loop, ok, openRecord, startStack } from "../../../support/index.ts";
import { outcome } from "../../../support/outcomes.ts";
import { exchange, rotate } from "./requests.ts";

const stack = await startStack();

async function loopWithLeaver() {
  const loop = await stack.publishLoop(openRecord("signed_assertion"));
  const leaver = await stack.person(`leaver-${loop.id}`);
  await loop.addMember(leaver, "owner");
  const remove = () => ok(loop.owner.delete(`/accounts/${loop.accountId}/members/${leaver.id}`));
  return { loop, leaver, theirs: leaver.under(`/loops/${loop.id}/secret`), remove };
}

async function forgetReaders(loop: Loop) {
  const head = (await stack.table("loops").rows()).find(({ pk, sk }) => pk === loop.id && sk === "head");
  const doc = JSON.parse(head.doc);
  const { current, next } = doc.secret;
  await stack.table("loops").put({ ...head, doc: JSON.stringify({ ...doc, secret: { current, next } }) });
}

describe.each([
  ["whose readers the head keeps", async () => {}],
  ["in format 1", forgetReaders],
])("a next secret %s", (_, age) => {
  test.each(["staged", "read"])("is never promoted if a removed owner %s it", async (how) => {
    const { loop, leaver, theirs, remove } = await loopWithLeaver();
    if (how === "read") await ok(loop.admin.post("/secret/next"));
    const { next_secret: seen } = await ok(how === "read" ? theirs.get() : theirs.post("/next"));
    await age(loop);
    await remove();
    expect(await outcome(rotate(loop))).toBe("409 conflict");
    await loop.addMember(leaver);
    expect(await outcome(loop.admin.post("/secret/rotate", { expected_secret: seen }))).toBe("409 conflict");

    const { next_secret: unseen } = await ok(loop.admin.post("/secret/next"));
    expect(await outcome(exchange(loop, seen))).toBe("401 assertion_invalid");
    expect((await ok(rotate(loop))).secret).toBe(unseen);
  });

  test("is promoted if the removed owner saw only an earlier one", async () => {
    const { loop, theirs, remove } = await loopWithLeaver();
    await ok(theirs.post("/next"));
    await ok(theirs.delete("/next"));
    const { next_secret } = await ok(loop.admin.post("/secret/next"));
    await age(loop);
    await remove();
    expect((await ok(rotate(loop))).secret).toBe(next_secret);
  });
});

test("owners are told who has seen each secret, or that it is not known", async () => {
  const { loop, leaver, theirs, remove } = await loopWithLeaver();
  const secretsAs = async (person: Client) => (await ok(person.get(`/loops/${loop.id}`))).secrets;
  expect(await secretsAs(loop.owner)).toEqual([{ stage: "current", seen_by: [] }]);
  await ok(theirs.post("/next"));
  await ok(rotate(loop));
  expect(await secretsAs(loop.owner)).toEqual([{ stage: "current", seen_by: [leaver.id, loop.owner.id] }]);
  await forgetReaders(loop);
  await loop.secret();
  expect(await secretsAs(loop.owner)).toEqual([{ stage: "current", seen_by: null }]);
  await remove();
  await loop.addMember(leaver);
  expect(await secretsAs(leaver)).toEqual([]);
});
