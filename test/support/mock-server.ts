import type { IncomingHttpHeaders, ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import { listen, sendJson } from "../../local/loopback.ts";
import type { Reply } from "./client.ts";
import { open } from "./open.ts";

export interface MockRequest extends Pick<Reply, "text" | "body"> {
  method: string;
  path: string;
  headers: IncomingHttpHeaders;
}

/** Returns a value to answer 200 with it as JSON, or nothing to answer through `response` (or never). */
export type MockHandler = (request: MockRequest, response: ServerResponse) => unknown;

/** A runner, tool or issuer on loopback. Assign `handle` to change its behaviour in mid-test. */
export async function mockServer(handle: MockHandler = () => ({})) {
  const server = await listen(0, "any");
  const mock = {
    url: server.origin,
    requests: [] as MockRequest[],
    handle,
    stop: async () => open.delete(mock) && server.close(),
  };
  server.serve(async (incoming, response) => {
    const { method = "", url: path = "", headers } = incoming;
    const sent = await text(incoming);
    const body = sent && /json/.test(headers["content-type"] ?? "") ? JSON.parse(sent) : undefined;
    const request = { method, path, headers, text: sent, body };
    mock.requests.push(request);
    const answer = await mock.handle(request, response);
    if (answer !== undefined && !response.headersSent) sendJson(response, response.statusCode, answer);
  });
  open.add(mock);
  return mock;
}

/** The text of server-sent events that carry these values. */
export const events = (...data: object[]) => data.map((each) => `data: ${JSON.stringify(each)}\n\n`).join("");
