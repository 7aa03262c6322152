import type { APIGatewayProxyEventV2 } from "aws-lambda";
import * as v from "valibot";
import { Refusal } from "../rules/errors.ts";
import { isObject, parseData } from "../rules/json.ts";
import type { Allowance } from "../rules/limits.ts";
import { networkOf } from "../rules/network.ts";
import { maxBodyBytes, refuseOversized } from "../rules/sizes.ts";
import { quoted } from "../rules/text.ts";
import type { Consumer } from "../rules/usage/events.ts";
import { type RequestBody, type RequestName, requestBodies } from "./request-bodies.ts";
import type { RouteName, Routes } from "./routes/index.ts";
import type { Route } from "./routes/route.ts";

type BodyOf<Name extends RouteName> = Routes[Name] extends { body: infer Named extends RequestName }
  ? RequestBody<Named>
  : unknown;

export const defaultPageSize = 50;
export const maxPageSize = 100;
export const maxIdempotencyKeyLength = 255;
/** A position in a list, a version's record id, or the id or sort key of an item. */
const cursorShape = /^(\d{1,4}|\d{9}-\w{16}|\w{2,11}_[0-9A-Za-z]{22,27})$/;

/** One request. Its body is read when asked for, so a caller is judged before what they sent. */
export class ApiRequest<Name extends RouteName = RouteName> {
  readonly now = Date.now();
  readonly route: Route;
  readonly event: APIGatewayProxyEventV2;
  /** Work that must finish before Lambda freezes the function, but that the response doesn't depend on. */
  readonly pending: Promise<unknown>[] = [];
  /** Sent with the response, if it is a success. */
  readonly responseHeaders: Record<string, string> = {};
  readonly #address: string;
  #body?: BodyOf<Name>;
  /** Whose usage the request counts in, as far as that is known yet. */
  consumer?: Consumer;

  constructor(route: Route, event: APIGatewayProxyEventV2, address: string) {
    this.#address = address;
    this.route = route;
    this.event = event;
  }

  param(name: string): string {
    return this.event.pathParameters?.[name] ?? "";
  }

  query(name: string): string | undefined {
    return this.event.queryStringParameters?.[name] || undefined;
  }

  /** An empty value is most likely a script's unset variable, so it is not taken for false. */
  flag(name: string): boolean {
    const value = this.event.queryStringParameters?.[name] ?? "false";
    if (value === "true" || value === "false") return value === "true";
    throw new Refusal("bad_request", `${name} must be true or false.`);
  }

  refuseUnknownQuery(): void {
    const { query = [] } = this.route;
    const stranger = Object.keys(this.event.queryStringParameters ?? {}).find(
      (name) => !query.includes(name),
    );
    if (stranger === undefined) return;
    throw new Refusal(
      "bad_request",
      `${quoted(stranger)} is unknown here. The query takes ${query.join(", ")}.`,
    );
  }

  get origin(): string | undefined {
    return this.event.headers.origin;
  }

  get bearer(): string | undefined {
    return /^bearer +(\S+) *$/i.exec(this.event.headers.authorization ?? "")?.[1];
  }

  get network(): string {
    return networkOf(this.#address);
  }

  get idempotencyKey(): string | undefined {
    const key = this.event.headers["idempotency-key"];
    if (key !== undefined && (key === "" || key.length > maxIdempotencyKeyLength)) {
      throw new Refusal("bad_request", `An Idempotency-Key is 1 to ${maxIdempotencyKeyLength} characters.`);
    }
    return key;
  }

  get paging(): { cursor?: string; limit: number } {
    const cursor = this.query("cursor");
    const limit = this.query("limit") ?? String(defaultPageSize);
    if (!/^\d{1,3}$/.test(limit) || Number(limit) < 1 || Number(limit) > maxPageSize) {
      throw new Refusal("bad_request", `limit must be a whole number from 1 to ${maxPageSize}.`);
    }
    if (cursor !== undefined && !cursorShape.test(cursor)) {
      throw new Refusal("bad_request", "cursor must be the next_cursor of an earlier page of this list.");
    }
    return { cursor, limit: Number(limit) };
  }

  /** Says what is left of the limits that admitted this request, in the form of the IETF's RateLimit draft. */
  reportAllowances(allowances: Allowance[]): void {
    // One limit may have two counts: an IPv6 network's and its /48's.
    const least = new Map<string, number>();
    for (const { limit, remaining } of allowances)
      least.set(limit, Math.min(remaining, least.get(limit) ?? remaining));
    const items = [...least].map(([limit, remaining]) => `"${limit}";r=${remaining}`);
    if (items.length > 0) this.responseHeaders.ratelimit = items.join(", ");
  }

  waitUntil(work: Promise<unknown>): void {
    this.pending.push(work.catch(() => undefined));
  }

  bytes(): Buffer {
    const bytes = Buffer.from(this.event.body ?? "", this.event.isBase64Encoded ? "base64" : "utf8");
    if (bytes.length > maxBodyBytes) {
      throw new Refusal("too_large", "A body may be at most 256 KB. Send less.");
    }
    return bytes;
  }

  json(): BodyOf<Name> {
    this.#body ??= this.#parse();
    return this.#body;
  }

  #parse(): BodyOf<Name> {
    const bytes = this.bytes();
    const json = bytes.length === 0 ? {} : parseData(bytes);
    if (!isObject(json)) throw new Refusal("bad_request", "The body must be a JSON object, in UTF-8.");
    refuseOversized(json);
    const read = v.safeParse(requestBodies[this.route.body as RequestName], json, {
      abortEarly: true,
      message: describeIssue,
    });
    if (read.success) return read.output as BodyOf<Name>;
    const [issue] = read.issues;
    throw new Refusal("bad_request", `The field ${quoted(v.getDotPath(issue))} ${issue.message}.`);
  }
}

/** For issues that bring no message of their own. It never repeats the value, which may be a secret. */
function describeIssue({ type, expected }: v.BaseIssue<unknown>): string {
  if (type === "strict_object") return expected === "never" ? "is unknown here" : "is required";
  return `must be ${type === "picklist" ? `one of ${expected}` : `a JSON ${type}`}`;
}
