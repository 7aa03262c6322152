import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import type { TableName } from "../../lambdas/aws/layout.ts";
import { hour } from "../../lambdas/rules/time.ts";
import { chatOf, withKey } from "../support/desk.ts";
import { ok, startStack } from "../support/index.ts";
import { outcome } from "../support/outcomes.ts";
import { exportOf, tablesHolding } from "../support/traces.ts";
// What a release stored, what its callers held, and what it answered them.
// Never edit it: add a file for a new format.
import format1 from "./format-1.json" with { type: "json" };

const { storedAt, root, loopSecret, tables, held, answers } = format1;

async function restore() {
  const stack = await startStack();
  stack.advanceClock(storedAt - stack.now());

  const secrets = (action: string, input: object) => stack.local.aws.call("secretsmanager", action, input);
  await stack.replaceRootSecret(root);
  await secrets("CreateSecret", { Name: loopSecret.Name });
  for (const version of loopSecret.versions) {
    await secrets("PutSecretValue", { SecretId: loopSecret.Name, ...version });
  }
  for (const [name, rows] of Object.entries(tables)) {
    await Promise.all(rows.map(stack.table(name as TableName).put));
  }

  const owner = await stack.person(held.owner);
  return { stored: stack, owner, admin: owner.under(`/loops/${held.loopId}`) };
}

const { stored: stack, owner } = await restore();
const api = stack.api.under(`/api/loops/${held.publicId}`);
const key = api.with({ token: held.key });
const user = api.with({ token: held.userToken });

describe("data stored in format 1", () => {
  test("reads as it did", async () => {
    for (const [path, answer] of Object.entries(answers.owner)) {
      expect(await ok(owner.get(path))).toMatchObject(answer);
    }
    for (const [path, answer] of Object.entries(answers.key)) {
      expect(await ok(key.get(path))).toMatchObject(answer);
    }
    expect(await ok(owner.get(`/loops/${held.loopId}/secret`))).toEqual(held.secrets);
  });

  test("still refuses what it refused", async () => {
    expect(await outcome(api.get("/runs", { token: held.revokedKey }))).toBe("401 api_key_invalid");
    expect(await outcome(api.post("/identities", { assertion: held.usedAssertion }))).toBe(
      "401 assertion_used",
    );
    expect(await outcome(user.post("/runs", { input: "A third" }))).toBe("429 rate_limited");
  });

  test("goes on from where it stood", async () => {
    expect(await chatOf(user, held.waitingRun).say(held.code)).toMatchObject({
      status: "completed",
      outputs: { returned: "A1" },
    });
    expect((await ok(key.post("/runs", { input: { order: "A2" } }, withKey("first")))).id).toBe(
      held.repeatedRun,
    );
    const { publicId, visitor, subject } = held.anonymous;
    expect(await ok(stack.api.post(`/api/loops/${publicId}/identities`, { visitor }))).toMatchObject({
      subject,
    });
    const invited = await stack.person("invited");
    expect(await ok(invited.post("/invitations/accept", { code: held.invitation }))).toMatchObject({
      role: "member",
    });
    expect(await ok(owner.post(`/loops/${held.loopId}/secret/rotate`))).toEqual({
      secret: held.secrets.next_secret,
      version: 2,
    });
  });

  test("is exported and erased by subject, entries and all", async () => {
    const { stored, admin } = await restore();
    const [entry] = tables.collections.map(({ sk }) => sk);
    const items = await exportOf(admin, "shopper");
    expect(items.map(({ type }) => type)).toEqual(["run", "run", "entry"]);
    expect(items[2]).toMatchObject({ id: entry, item: { order: "A1" } });

    await ok(admin.post("/users/erase", { subject: "shopper" }));
    expect((await ok(admin.get("/runs"))).items).toMatchObject([{ realm: "key" }]);
    await stored.sweep();
    expect(await tablesHolding(stored, "shopper", `${entry}`)).toEqual([]);
  });

  test("expires under a retention that is set later", async () => {
    const { stored, admin } = await restore();
    const { draft } = await ok(admin.get(""));
    await ok(admin.post("/publish", { ...parse(draft), retention: "1d" }));
    expect((await ok(admin.get("/runs"))).items).toHaveLength(3);
    stored.advanceClock(25 * hour);
    expect((await ok(admin.get("/runs"))).items).toEqual([]);
    await stored.sweep();
    expect(await tablesHolding(stored, "shopper", "ent_")).toEqual([]);
  });
});
