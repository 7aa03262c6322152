import type { Intercept } from "../../local/aws/endpoint.ts";
import { type AwsCall, type AwsResponse, type Backend, httpBackend } from "../../local/aws/protocol.ts";
import type { Fault } from "./faults.ts";

export interface SeenCall extends AwsCall {
  /** The table's name in `tableLayouts`, for DynamoDB. */
  table?: string;
  /** Its place among the invocation's round trips. Calls made side by side share a number. */
  roundTrip: number;
  /** Set once the call has been answered. */
  response?: AwsResponse;
}

export type CallFilter =
  Partial<Pick<SeenCall, "fn" | "service" | "action" | "table" | "instance">> | ((call: SeenCall) => boolean);

interface Injection {
  filter: CallFilter;
  fault: Fault;
  skip: number;
  times: number;
  hits: number;
}

function matches(filter: CallFilter, call: SeenCall) {
  if (typeof filter === "function") return filter(call);
  return Object.entries(filter).every(([name, value]) => call[name as keyof SeenCall] === value);
}

function describe(call: AwsCall): SeenCall {
  const name = call.input.TableName ?? Object.keys(call.input.RequestItems ?? {})[0];
  const table = name
    ?.toString()
    .replace(/Table\w+$/, "")
    .toLowerCase();
  return { ...call, table, roundTrip: Number(call.headers?.["x-round-trip"]) };
}

/** Another AWS emulator, one request at a time. Its messages' times are moved on to the stack's clock. */
export function serialBackend(origin: string, now: () => number): Backend {
  const send = httpBackend(origin);
  let last: Promise<unknown> = Promise.resolve();
  const moved = (time: string) => String(Number(time) + Math.round(now() - Date.now()));
  return async (call) => {
    const response = last.then(() => send(call));
    last = response.catch(() => {});
    const { status, body } = await response;
    return { status, body: body.replace(/(?<="SentTimestamp": ?")\d+/g, moved) };
  };
}

/** Sees, and can spoil, every call that a function's own code makes. Lambda's poller passes untouched. */
export class Interceptor {
  readonly #injections = new Set<Injection>();
  readonly #recordings = new Set<SeenCall[]>();
  readonly #kill: (call: AwsCall) => Promise<void>;

  constructor(kill: (call: AwsCall) => Promise<void>) {
    this.#kill = kill;
  }

  /** Spoils `times` matching calls after the first `skip`, until the test ends. SDK retries count. */
  inject(filter: CallFilter, fault: Fault, { times = 1, skip = 0 } = {}) {
    const injection = { filter, fault, times, skip, hits: 0 };
    this.#injections.add(injection);
    return Object.assign(injection, { remove: () => this.#injections.delete(injection) });
  }

  clear() {
    this.#injections.clear();
  }

  /** The calls made while `action` runs, and the most that one invocation made in sequence. */
  async record<T>(action: () => Promise<T>, filter: CallFilter = {}) {
    const seen: SeenCall[] = [];
    this.#recordings.add(seen);
    const result = await action().finally(() => this.#recordings.delete(seen));
    const calls = seen.filter((call) => matches(filter, call));
    return { result, calls, roundTrips: calls.reduce((most, call) => Math.max(most, call.roundTrip), 0) };
  }

  intercept: Intercept = async (call, next) => {
    if (call.instance === undefined) return next(call);
    const seen = describe(call);
    for (const recording of this.#recordings) recording.push(seen);
    const tools = { perform: () => next(call), kill: () => this.#kill(call) };
    seen.response = await (this.#faultFor(seen)?.(seen, tools) ?? tools.perform());
    return seen.response;
  };

  #faultFor(call: SeenCall) {
    for (const injection of this.#injections) {
      if (injection.hits >= injection.times || !matches(injection.filter, call)) continue;
      if (injection.skip-- > 0) continue;
      injection.hits++;
      return injection.fault;
    }
    return undefined;
  }
}
