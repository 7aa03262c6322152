import { marshall } from "@aws-sdk/util-dynamodb";
import { describe, expect, test } from "vitest";
import { newId } from "../../../../lambdas/rules/ids.ts";
import { answering, listedIds, publishDesk, startChat } from "../../../support/desk.ts";
import { ok, openRecord, runToRest, startStack } from "../../../support/index.ts";
import { atOnce } from "../../../support/outcomes.ts";

const stack = await startStack();
const idsIn = ({ items }) => items.map(({ id }) => id);

async function pagesOf(caller, path) {
  const pages = [];
  for (let cursor = ""; cursor !== null; cursor = pages.at(-1).next_cursor) {
    pages.push(await ok(caller.get(`${path}&cursor=${cursor}`)));
  }
  return pages;
}

describe("a list of runs", async () => {
  const desk = await publishDesk(stack, ({ body }) => JSON.parse(body.messages[0].text));
  const { user, key, loop } = desk;
  const other = await desk.signIn("other");
  const done = await startChat(user, { outputs: { n: 1 } });
  const others = await startChat(other, { outputs: false });
  const open = await startChat(user, {});
  const byKey = await startChat(key, { say: 1 }, { subject: "shopper" });
  const chat = await startChat(loop.admin, {});

  test("is newest first, and shows a user only their own", async () => {
    const all = [chat.id, byKey.id, open.id, others.id, done.id];
    expect(await listedIds(key)).toEqual(all);
    expect(await listedIds(loop.admin)).toEqual(all);
    expect(await listedIds(user)).toEqual([byKey.id, open.id, done.id]);
    expect(await listedIds(user, "subject=other")).toEqual([]);
    expect((await user.get(`/runs/${others.id}`)).body.code).toBe("not_found");
  });

  test("and another loop's key sees none of it", async () => {
    const stranger = await (await stack.publishLoop()).mintKey();
    expect(await listedIds(stranger)).toEqual([]);
    expect((await stranger.get(`/runs/${done.id}`)).body.code).toBe("not_found");
  });

  test("is filtered by subject, by status and by both", async () => {
    expect(await listedIds(key, "subject=other")).toEqual([others.id]);
    expect(await listedIds(key, "status=completed")).toEqual([others.id, done.id]);
    expect(await listedIds(key, "status=waiting&subject=shopper")).toEqual([open.id]);
    expect(await listedIds(user, "status=failed")).toEqual([byKey.id]);
  });

  test("has outputs only when asked", async () => {
    const outputsIn = async (path) => (await ok(key.get(path))).items.map(({ outputs }) => outputs);
    expect(await outputsIn("/runs?include=outputs")).toEqual([null, null, null, false, { n: 1 }]);
    expect(await outputsIn("/runs?status=completed")).toEqual([undefined, undefined]);
  });

  test("comes in pages, the last of which has no cursor", async () => {
    expect((await pagesOf(key, "/runs?limit=2")).map(idsIn)).toEqual([
      [chat.id, byKey.id],
      [open.id, others.id],
      [done.id],
    ]);
    expect(await pagesOf(user, "/runs?limit=3")).toHaveLength(1);
  });

  test.each(["status=done", "include=all", "limit=0", "limit=101", "cursor=x"])(
    "refuses %s",
    async (query) => {
      const detail = expect.stringContaining(query.split("=")[0]);
      expect((await key.get(`/runs?${query}`)).body).toMatchObject({ code: "bad_request", detail });
    },
  );
});

test("the same subject in another realm is another person", async () => {
  const loop = await stack.publishLoop();
  const visitor = await loop.signIn();
  const key = await loop.mintKey();
  const former = await runToRest(visitor);
  await loop.publish(openRecord("signed_assertion"));
  const namesake = await loop.signInAs(visitor.subject);
  const present = await runToRest(namesake);
  expect(await listedIds(namesake)).toEqual([present.id]);
  expect(await listedIds(key, `subject=${visitor.subject}`)).toEqual([present.id]);
  expect((await namesake.get(`/runs/${former.id}`)).status).toBe(404);
});

test("a page with large outputs is cut short, and the next goes on from there", async () => {
  const { key } = await publishDesk(stack, answering({ outputs: '"'.repeat(125_000) }));
  await atOnce(10, () => runToRest(key));
  const pages = await pagesOf(key, "/runs?include=outputs");
  expect(pages.map(({ items }) => items.length)).toEqual([8, 2]);
  expect(new Set(pages.flatMap(idsIn)).size).toBe(10);
});

test("a page costs the same with 100 runs stored as with 10,000", async () => {
  const loop = await stack.publishLoop();
  const rare = await loop.signIn();
  const usual = await loop.signIn();
  const key = await loop.mintKey();
  const runs = stack.table("runs");
  const tableName = stack.local.template.only("DynamoDB::Table", "Runs");
  const rareRun = await runToRest(rare);
  const usualRun = await runToRest(usual);
  const rows = await runs.rows();

  /** Stores later copies of a run's row, as far as the lists read it. */
  async function copy({ id }, count) {
    const { doc: _doc, ...row } = rows.find(({ pk }) => pk === id);
    for (let left = count; left > 0; left -= 25) {
      const puts = Array.from({ length: Math.min(25, left) }, () => {
        const pk = newId("run", stack.now());
        return { PutRequest: { Item: marshall({ ...row, pk, summary: row.summary.replace(id, pk) }) } };
      });
      await runs.call("BatchWriteItem", { RequestItems: { [tableName]: puts } });
    }
  }
  const lists = [
    [key, "limit=20"],
    [key, "limit=20&status=completed"],
    [key, "limit=20&status=failed"],
    [key, `limit=20&subject=${rare.subject}`],
    [rare, "limit=20&status=completed"],
    [usual, "limit=20"],
  ];
  async function itemsRead() {
    const counts = [];
    for (const [caller, query] of lists) {
      const { calls } = await stack.aws.record(() => listedIds(caller, query), { table: "runs" });
      counts.push(calls.map(({ response }) => JSON.parse(response.body).ScannedCount));
    }
    return counts;
  }

  await copy(rareRun, 29);
  await copy(usualRun, 69);
  const withHundred = await itemsRead();
  expect(withHundred).toEqual([[21], [21], [0], [21], [21], [21]]);
  await copy(usualRun, 9900);
  expect(await itemsRead()).toEqual(withHundred);
});

test.each(["subject=", "subjects=shopper"])("?%s is refused, and not read as everyone", async (query) => {
  const key = await (await stack.publishLoop()).mintKey();
  expect((await key.get(`/runs?${query}`)).body).toMatchObject({ code: "bad_request" });
});
