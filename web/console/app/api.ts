import { hasCode, isTransient } from "../../../client/error.ts";
import { pause } from "../../../client/pause.ts";
import type { Page } from "../../../client/wire.ts";
import type { RequestBody, RequestName } from "../../../lambdas/http/request-bodies.ts";
import type { ResponseBody, ResponseName } from "../../../lambdas/http/response-bodies.ts";
import { type RouteName, type Routes, routes } from "../../../lambdas/http/routes/index.ts";
import { startEarly, takeEarly } from "./early.ts";
import { reloadAll } from "./hooks.ts";
import { request } from "./request.ts";

export type Me = ResponseBody<"me">;
export type Account = ResponseBody<"membership">;
export type Member = ResponseBody<"members">["items"][number];
export type Loop = ResponseBody<"loop">;
export type LoopSummary = ResponseBody<"loops">["items"][number];
export type User = ResponseBody<"userStanding">;
export type Run = ResponseBody<"run">;
export type DeployKey = ResponseBody<"deployKeys">["items"][number];
export type Key = ResponseBody<"keys">["items"][number];

// The route table types each call's arguments, body and response.

type Placeholder<Key> = Key extends `${string}{${infer Name}}${infer Rest}`
  ? Name | Placeholder<Rest>
  : never;
type Arguments<Route extends Routes[RouteName]> = Record<Placeholder<Route["key"]>, string> &
  (Route extends { query: readonly (infer Name extends string)[] } ? Partial<Record<Name, string>> : unknown);
type Sent<Route> = Route extends { body: infer Name extends RequestName }
  ? RequestBody<Name>
  : Route extends { body: "record" }
    ? string
    : never;
type Received<Route> = Route extends { response: infer Name extends ResponseName }
  ? ResponseBody<Name>
  : undefined;

type Get = { [Name in RouteName]: Routes[Name]["key"] extends `GET ${string}` ? Name : never }[RouteName];
/** The routes that change nothing, so that a lost response leaves no doubt. */
type Reading = Get | "preview" | "checkAssertion" | "describeInvitation";

function targetOf<Name extends RouteName>(
  name: Name,
  values: Arguments<Routes[Name]>,
): [method: string, path: string] {
  const [method, template] = routes[name].key.split(" ") as [string, string];
  const query = new URLSearchParams();
  let path = template;
  for (const [field, value] of Object.entries<string | undefined>(values)) {
    if (template.includes(`{${field}}`)) path = path.replace(`{${field}}`, encodeURIComponent(value ?? ""));
    else if (value) query.set(field, value);
  }
  return [method, query.size ? `${path}?${query}` : path];
}

export function read<Name extends Reading>(
  name: Name,
  values: Arguments<Routes[Name]>,
  body?: Sent<Routes[Name]>,
): Promise<Received<Routes[Name]>> {
  const [method, path] = targetOf(name, values);
  return (takeEarly(path) ?? request(method, path, body)) as Promise<Received<Routes[Name]>>;
}

/** Starts a request now, for a `read` with the same arguments to take over. */
export function readEarly<Name extends Get>(name: Name, values: Arguments<Routes[Name]>): void {
  const [, path] = targetOf(name, values);
  startEarly(path);
}

interface WriteOptions<Body, Found> {
  body?: Body;
  headers?: Record<string, string>;
  /**
   * What to do if the response is lost: `repeat` a write that can't happen twice, or else look for its effect,
   * and give that or nothing.
   */
  ifLost: "repeat" | (() => Promise<Found | undefined>);
}

/**
 * The last write, if it seemed not to happen but may only have been slow. It is looked for before it is sent again.
 * Any other write ends the doubt, and so does time, since a later change could be taken for it.
 */
let inDoubt: { identity: string; find(): Promise<unknown>; until: number } | undefined;
const doubtMs = 10 * 60_000;
const settlingMs = 1000;

/** The one way to change something. Whatever comes of it, all that is on show is then read again. */
export async function write<Name extends Exclude<RouteName, Reading>, Found = never>(
  name: Name,
  values: Arguments<Routes[Name]>,
  { body, headers, ifLost }: WriteOptions<Sent<Routes[Name]>, Found>,
): Promise<Received<Routes[Name]> | Found> {
  const identity = JSON.stringify([name, values, body]);
  const attempt = () => request(...targetOf(name, values), body, headers);
  try {
    const earlier = inDoubt?.identity === identity && Date.now() < inDoubt.until && (await inDoubt.find());
    inDoubt = undefined;
    if (earlier) return earlier as Found;
    return (await attempt().catch(async (error: unknown) => {
      if (!isTransient(error)) throw error;
      await pause(settlingMs, undefined);
      if (ifLost === "repeat")
        return attempt().catch((again) => (isGone(name, again) ? undefined : unsure(again)));
      inDoubt = { identity, find: ifLost, until: Date.now() + doubtMs };
      const found = await ifLost().catch(unsure);
      if (!found) throw error;
      inDoubt = undefined;
      return found;
    })) as Received<Routes[Name]> | Found;
  } finally {
    reloadAll();
  }
}

function isGone(name: RouteName, error: unknown): boolean {
  return routes[name].key.startsWith("DELETE") && hasCode(error, "not_found");
}

function unsure(cause: unknown): never {
  if (!isTransient(cause)) throw cause;
  throw new Error(
    "No response came, so this may or may not have gone through. Try again: it won’t be done twice.",
    { cause },
  );
}

/** Notes what a list holds. The function that it gives tells what has been added since. */
export async function additionsTo<Item extends { id: string }>(
  list: () => Promise<Page<Item>>,
): Promise<() => Promise<Item[]>> {
  const known = new Set((await list()).items.map(({ id }) => id));
  return async () => (await list()).items.filter(({ id }) => !known.has(id));
}

export const longestPage = "100";

export async function all<Item>(
  page: (paging: { cursor?: string; limit: string }) => Promise<Page<Item>>,
): Promise<Item[]> {
  const found: Item[] = [];
  for (let cursor: string | null | undefined; cursor !== null; ) {
    const { items, next_cursor } = await page({ cursor, limit: longestPage });
    found.push(...items);
    cursor = next_cursor;
  }
  return found;
}

export function allLoops({ id }: Account): Promise<LoopSummary[]> {
  return all((paging) => read("listLoops", { accountId: id, ...paging }));
}

export function allMembers({ id }: Account): Promise<Member[]> {
  return all((paging) => read("listMembers", { accountId: id, ...paging }));
}

export function allKeys({ id }: LoopSummary): Promise<Key[]> {
  return all((paging) => read("listKeys", { loopId: id, ...paging }));
}

export function allDeployKeys({ id }: LoopSummary): Promise<DeployKey[]> {
  return all((paging) => read("listDeployKeys", { loopId: id, ...paging }));
}
