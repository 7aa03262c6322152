import {
  type AttributeValue,
  BatchGetItemCommand,
  DeleteItemCommand,
  DynamoDBClient,
  GetItemCommand,
  PutItemCommand,
  QueryCommand,
  UpdateItemCommand,
  type UpdateItemCommandInput,
} from "@aws-sdk/client-dynamodb";
import { marshall, unmarshall } from "@aws-sdk/util-dynamodb";
import { backOff, clientOptions, unless } from "./client.ts";
import { setting } from "./environment.ts";
import { type IndexLayout, type TableLayout, type TableName, tableLayouts } from "./layout.ts";

export type Key = { pk: string; sk?: string };
export type Item = Record<
  string,
  string | number | string[] | Set<string> | Record<string, string> | undefined
>;

/** `#name` in an expression stands for the attribute `name`. */
interface Expressions {
  update?: string;
  condition?: string;
  values?: Item;
}

interface Placeholders {
  ExpressionAttributeNames?: Record<string, string>;
  ExpressionAttributeValues?: Record<string, AttributeValue>;
}

export interface Slice {
  index?: string;
  partition: string;
  /** Only items whose sort key is below this. */
  before?: string;
  /** Or else: lowest first, and only items whose sort key is above this. */
  after?: string;
  limit: number;
}

/** The most that one BatchGetItem takes. */
const batchSize = 100;

const client = new DynamoDBClient(clientOptions());

const nameOf = (table: TableName): string => setting(tableLayouts[table].variable);
const attributes = (item: Item): Record<string, AttributeValue> =>
  marshall(item, { removeUndefinedValues: true });

function placeholders(text: string, values?: Item): Placeholders {
  const names = text.match(/#\w+/g);
  return {
    ExpressionAttributeNames: names
      ? Object.fromEntries(names.map((name) => [name, name.slice(1)]))
      : undefined,
    ExpressionAttributeValues: values && attributes(values),
  };
}

function writeInput(
  table: TableName,
  { update = "", condition, values }: Expressions,
): Placeholders & { TableName: string; ConditionExpression?: string } {
  return {
    TableName: nameOf(table),
    ConditionExpression: condition,
    ...placeholders(`${update} ${condition}`, values),
  };
}

async function conditionHeld(write: Promise<object>): Promise<boolean> {
  return (await unless("ConditionalCheckFailedException", write)) !== undefined;
}

/** Always consistent: "at once" rests on this. */
export async function getItem<Stored>(table: TableName, key: Key): Promise<Stored | undefined> {
  const { Item } = await client.send(
    new GetItemCommand({ TableName: nameOf(table), Key: attributes(key), ConsistentRead: true }),
  );
  return Item && (unmarshall(Item) as Stored);
}

// Each write tells whether its condition held.

export function putItem(table: TableName, item: Key & Item, expressions: Expressions = {}): Promise<boolean> {
  return conditionHeld(
    client.send(new PutItemCommand({ ...writeInput(table, expressions), Item: attributes(item) })),
  );
}

function updateInput(table: TableName, key: Key, expressions: Expressions): UpdateItemCommandInput {
  return { ...writeInput(table, expressions), Key: attributes(key), UpdateExpression: expressions.update };
}

export function updateItem(table: TableName, key: Key, expressions: Expressions): Promise<boolean> {
  return conditionHeld(client.send(new UpdateItemCommand(updateInput(table, key, expressions))));
}

/** Gives the item as the update left it, if the condition held. */
export async function updateAndGet<Stored>(
  table: TableName,
  key: Key,
  expressions: Expressions,
): Promise<Stored | undefined> {
  const update = new UpdateItemCommand({ ...updateInput(table, key, expressions), ReturnValues: "ALL_NEW" });
  const reply = await unless("ConditionalCheckFailedException", client.send(update));
  return reply?.Attributes && (unmarshall(reply.Attributes) as Stored);
}

export function deleteItem(table: TableName, key: Key, expressions: Expressions = {}): Promise<boolean> {
  return conditionHeld(
    client.send(new DeleteItemCommand({ ...writeInput(table, expressions), Key: attributes(key) })),
  );
}

/** The items that exist, in no order. With `only`, just those attributes of each. */
export async function getItems<Stored>(table: TableName, keys: Key[], only?: string): Promise<Stored[]> {
  const batches = Array.from({ length: Math.ceil(keys.length / batchSize) }, (_, index) =>
    keys.slice(index * batchSize, (index + 1) * batchSize),
  );
  return (await Promise.all(batches.map((batch) => getBatch<Stored>(table, batch, only)))).flat();
}

async function getBatch<Stored>(table: TableName, keys: Key[], only?: string): Promise<Stored[]> {
  const name = nameOf(table);
  const found: Stored[] = [];
  let Keys = keys.map(attributes);
  for (let fruitless = 0; Keys.length > 0; ) {
    const wanted = { Keys, ConsistentRead: true, ProjectionExpression: only, ...placeholders(only ?? "") };
    const reply = await client.send(new BatchGetItemCommand({ RequestItems: { [name]: wanted } }));
    found.push(...(reply.Responses?.[name] ?? []).map((item) => unmarshall(item) as Stored));
    const left = reply.UnprocessedKeys?.[name]?.Keys ?? [];
    if (left.length === Keys.length) await backOff(fruitless++);
    Keys = left;
  }
  return found;
}

/** Highest sort key first, as a rule. DynamoDB may stop short of the limit, and `more` says whether it could go on. */
export async function queryItems<Stored>(
  table: TableName,
  { index, partition, before, after, limit }: Slice,
): Promise<{ items: Stored[]; more: boolean }> {
  const layout: IndexLayout | undefined = index
    ? (tableLayouts[table] as TableLayout).indexes?.[index]
    : undefined;
  const bound = after || before;
  const range = bound === undefined ? "" : ` AND #${layout?.sortKey ?? "sk"} ${after ? ">" : "<"} :bound`;
  const condition = `#${layout?.partitionKey ?? "pk"} = :partition${range}`;
  const { Items = [], LastEvaluatedKey } = await client.send(
    new QueryCommand({
      TableName: nameOf(table),
      IndexName: index,
      KeyConditionExpression: condition,
      ...placeholders(condition, { ":partition": partition, ":bound": bound }),
      ConsistentRead: layout?.partitionKey === undefined,
      ScanIndexForward: after !== undefined,
      Limit: limit,
    }),
  );
  return { items: Items.map((item) => unmarshall(item) as Stored), more: LastEvaluatedKey !== undefined };
}

/** Every item of a partition, lowest sort key first, read as they are asked for. */
export async function* allItems<Stored extends Key>(
  table: TableName,
  slice: Omit<Slice, "before" | "after">,
): AsyncGenerator<Stored> {
  for (let after: string | undefined = "0"; after; ) {
    const page: { items: Stored[]; more: boolean } = await queryItems(table, { ...slice, after });
    yield* page.items;
    after = page.more ? page.items.at(-1)?.sk : undefined;
  }
}

/** A value for a TTL attribute. TTL only tidies, days late, so no rule may rely on it. */
export function expiresAt(time: number): number {
  return Math.ceil(time / 1000);
}
