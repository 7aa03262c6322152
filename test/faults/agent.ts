import type { ServerResponse } from "node:http";
import { events, type MockRequest, mockServer } from "../support/mock-server.ts";

const writes = [1, 2].map((line) => ({ collection: "orders", item: { line } }));
const streaming = (response: ServerResponse) =>
  response.writeHead(200, { "content-type": "text/event-stream" });

/** How the runner fails the first time that a run says one of these words. */
export const mishaps = {
  busy: (response: ServerResponse) => response.writeHead(429, { "retry-after": "1" }).end(),
  down: (response: ServerResponse) => response.writeHead(503).end("Overloaded"),
  cut: (response: ServerResponse) => streaming(response).end(events({ say: "Never mi" })),
  garbled: (response: ServerResponse) => response.end("<html>"),
};

const runIdOf = ({ body }: MockRequest): string => body.run?.id ?? body.run_id;
const keyOf = ({ headers }: MockRequest) => headers["idempotency-key"] as string;

/**
 * A scripted runner with its tools. It echoes whatever it is told, after any of the `mishaps`, except:
 *
 * - `finish`: calls a tool, then writes twice and completes;
 * - `file`: writes twice and completes at once;
 * - `stream`: echoes in an event stream;
 * - `refund HOW`: calls the refund tool until that succeeds. The tool acts, and then if HOW is `dropped` it
 *   drops the first three connections. If HOW is `slow`, it answers once the run is `release`d.
 */
export async function startAgent() {
  const requests = new Map<string, MockRequest[]>();
  const releases = new Map<string, PromiseWithResolvers<void>>();
  const requestsOf = (runId: string, path?: string) =>
    (requests.get(runId) ?? []).filter((request) => !path || request.path === path);
  const releaseOf = (runId: string) =>
    releases.get(runId) ?? releases.set(runId, Promise.withResolvers()).get(runId);

  async function refund(request: MockRequest, response: ServerResponse) {
    const { how } = request.body.arguments;
    const isEarly = requestsOf(runIdOf(request), "/refund").length <= 3;
    if (how === "dropped" && isEarly) return void response.destroy();
    if (how === "slow") await releaseOf(runIdOf(request)).promise;
    return { refunded: true };
  }

  function turn(request: MockRequest, response: ServerResponse) {
    const { messages } = request.body;
    const last = messages.at(-1);
    const [word, how] = messages.findLast(({ role }) => role === "user").text.split(" ");
    if (word === "refund") {
      if (messages.some(({ result }) => result?.refunded)) return { outputs: { refunded: true } };
      return { calls: [{ tool: "refund", arguments: { how } }] };
    }
    if (last.role === "tool") return { say: "Done.", writes, outputs: last.result, cost: 1 };
    if (word === "finish") return { calls: [{ tool: "find_order", arguments: {} }], cost: 1 };
    if (word === "file") return { writes, outputs: { filed: true }, cost: 1 };
    if (word === "stream")
      return void streaming(response).end(events({ say: "You said " }, { say: "stream." }, { done: true }));
    const sayings = requestsOf(runIdOf(request), "/turn").filter(
      ({ body }) => body.messages.at(-1).text === word,
    );
    if (Object.hasOwn(mishaps, word) && sayings.length === 1) return void mishaps[word](response);
    return { say: `You said ${last.text}.` };
  }

  const server = await mockServer((request, response) => {
    if (request.body.type === "search") return { results: [request.body.query] };
    requests.set(runIdOf(request), [...requestsOf(runIdOf(request)), request]);
    if (request.path === "/turn") return turn(request, response);
    return request.path === "/refund" ? refund(request, response) : { order: "A1" };
  });

  return {
    stop: server.stop,
    /** The part of a record that names the agent. */
    record: {
      runner: { url: `${server.url}/turn`, daily_turns: 1_000_000 },
      tools: [
        { name: "find_order", description: "Finds.", url: `${server.url}/tool`, effect: "read" },
        { name: "refund", url: `${server.url}/refund` },
      ],
      collections: ["orders"],
    },
    /** The distinct `Idempotency-Key`s that the runner and the tools, or one path, have seen for a run. */
    stepsOf: (runId: string, path?: string) => new Set(requestsOf(runId, path).map(keyOf)),
    release: (runId: string) => releaseOf(runId).resolve(),
  };
}
