import { marshall } from "@aws-sdk/util-dynamodb";
import { expect, test } from "vitest";
import { createClient } from "../../../client/server/index.ts";
import { routes } from "../../../lambdas/http/routes/index.ts";
import { startStack } from "../../support/index.ts";
import { methods } from "./methods.ts";
import { requests } from "./requests.ts";
import { billed } from "./units.ts";

const { aws, template } = (await startStack()).local;
const TableName = template.only("DynamoDB::Table", "Runs");

async function units(action: string, input: object) {
  const call = { service: "dynamodb", action, input: { TableName, ...input } } as const;
  const { response, reads, writes } = await billed(aws, call, () => aws.send(call));
  expect(response.status).toBe(200);
  return reads + writes;
}

test("the benchmark has a request for every route", () => {
  expect(Object.keys(requests).sort()).toEqual(Object.keys(routes).sort());
});

test("the benchmark has a call for every method of the server client", () => {
  const { users, ...client } = createClient({ url: "https://example.com", loop: "pl_any", key: "any" });
  const names = [...Object.keys(client), ...Object.keys(users).map((name) => `users.${name}`)];
  expect(Object.keys(methods)).toEqual(expect.arrayContaining(names));
});

test("units are counted as DynamoDB bills them", async () => {
  const run = { pk: "run", doc: "x".repeat(4500), summary: "a", loop: "one" };
  const put = (changes: object) => units("PutItem", { Item: marshall({ ...run, ...changes }) });

  expect(await put({}), "five kilobytes and a new index entry").toBe(5 + 1);
  expect(await put({ doc: "" }), "the larger of before and after").toBe(5);
  expect(await put({ summary: "b" }), "an entry that changes").toBe(5 + 1);
  expect(await put({ loop: "two" }), "an entry that moves").toBe(5 + 2);
  expect(await put({ loop: "two", map: { name: "x".repeat(1000) } }), "a map").toBe(6);
  expect(await put({ loop: "two", set: new Set(["x".repeat(1000)]) }), "a set").toBe(6);
  expect(await units("GetItem", { Key: marshall({ pk: "run" }), ConsistentRead: true })).toBe(2);
  expect(await units("GetItem", { Key: marshall({ pk: "none" }) })).toBe(0.5);
});
