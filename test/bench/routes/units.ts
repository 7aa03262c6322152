import type { AttributeValue, TableDescription } from "@aws-sdk/client-dynamodb";
import type { AwsEndpoint } from "../../../local/aws/endpoint.ts";
import type { AwsCall, AwsResponse } from "../../../local/aws/protocol.ts";
import { sum } from "../rig/figures.ts";

// DynamoDB's billing rules, applied to the items themselves: the stand-in's own count leaves indexes out.

type Item = Record<string, AttributeValue>;
export type Units = { reads: number; writes: number };

function valueBytes({ S, SS, N, L, M }: AttributeValue): number {
  if (M) return 3 + Object.keys(M).length + bytesOf(M);
  if (SS) return sum(SS.map((each) => Buffer.byteLength(each)));
  if (L) return 3 + sum(L.map((each) => 1 + valueBytes(each)));
  return N ? 1 + Math.ceil(N.length / 2) : Buffer.byteLength(S as string);
}

const bytesOf = (item: Item = {}): number =>
  sum(Object.entries(item).map(([name, value]) => name.length + valueBytes(value)));
const readUnits = (bytes: number) => Math.max(1, Math.ceil(bytes / 4096));
const writeUnits = (...items: (Item | undefined)[]) =>
  Math.max(1, ...items.map((item) => Math.ceil(bytesOf(item) / 1024)));

const namesOf = (schema: TableDescription["KeySchema"] = []) =>
  schema.map((key) => key.AttributeName as string);
const pick = (item: Item, names: string[]): Item =>
  Object.fromEntries(names.filter((name) => name in item).map((name) => [name, item[name]]));
const same = (a: unknown, b: unknown) => JSON.stringify(a) === JSON.stringify(b);

/** An index pays for an entry that comes, goes or changes, and twice for one that moves. */
function indexUnits(table: TableDescription, before: Item = {}, after: Item = {}) {
  const indexes = [...(table.GlobalSecondaryIndexes ?? []), ...(table.LocalSecondaryIndexes ?? [])];
  return indexes.map(({ KeySchema, Projection }) => {
    const keys = namesOf(KeySchema);
    const projected =
      Projection?.ProjectionType === "ALL"
        ? Object.keys({ ...before, ...after })
        : [...namesOf(table.KeySchema), ...keys, ...(Projection?.NonKeyAttributes ?? [])];
    const entries = [before, after].map((item) =>
      keys.every((key) => key in item) ? pick(item, projected) : undefined,
    );
    if (same(entries[0], entries[1])) return 0;
    if (same(pick(before, keys), pick(after, keys))) return writeUnits(...entries);
    return sum(entries.map((entry) => (entry ? writeUnits(entry) : 0)));
  });
}

/** Makes a DynamoDB call, and says what it would be billed. */
export async function billed(
  aws: AwsEndpoint,
  { action, input }: AwsCall,
  perform: () => Promise<AwsResponse>,
): Promise<Units & { response: AwsResponse }> {
  const stored = async (TableName: unknown, Key: unknown) =>
    (await aws.call<{ Item?: Item }>("dynamodb", "GetItem", { TableName, Key })).Item;
  const { TableName, Key, Item, RequestItems, ConsistentRead } = input;

  if (action === "GetItem" || action === "Query") {
    const response = await perform();
    const { Item, Items = [Item] } = JSON.parse(response.body);
    return { response, writes: 0, reads: readUnits(sum(Items.map(bytesOf))) / (ConsistentRead ? 1 : 2) };
  }
  if (action === "BatchGetItem") {
    // Each item is billed whole, however little of it is asked for.
    const [[table, { Keys }]] = Object.entries(RequestItems as Record<string, { Keys: Item[] }>);
    const items = await Promise.all(Keys.map((key) => stored(table, key)));
    return {
      response: await perform(),
      writes: 0,
      reads: sum(items.map((item) => readUnits(bytesOf(item)))),
    };
  }
  const { Table } = await aws.call<{ Table: TableDescription }>("dynamodb", "DescribeTable", { TableName });
  const key = Key ?? pick(Item as Item, namesOf(Table.KeySchema));
  const before = await stored(TableName, key);
  const response = await perform();
  const after = await stored(TableName, key);
  return { response, reads: 0, writes: writeUnits(before, after) + sum(indexUnits(Table, before, after)) };
}
