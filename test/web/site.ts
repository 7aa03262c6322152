import { expect } from "vitest";
import { asLocalhost } from "../../local/loopback.ts";
import { mockServer, ok, openRecord, waitFor } from "../support/index.ts";
import { events } from "../support/mock-server.ts";
import { useBrowser } from "./browser.ts";

/** Repeats each message, and completes when told "bye". */
export function parrot({ body }) {
  if (body.type === "search") return { results: [{ title: `About ${body.query}` }] };
  const { text } = body.messages.at(-1);
  return text === "bye"
    ? { say: "Goodbye.", outputs: { ticket_id: "T-7", urgent: false } }
    : { say: `Heard ${text}` };
}

/** A runner whose reply the test writes, piece by piece. */
export function dictated() {
  const turns = [];
  const turn = () => waitFor(() => turns[0]);
  return {
    runner(_request, response) {
      response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
      turns.push(response);
    },
    say: async (say) => (await turn()).write(events({ say })),
    async end(rest = {}) {
      (await turn()).end(events({ ...rest, done: true }));
      turns.shift();
    },
  };
}

/**
 * An owner's site with a loop of its own. It is on `localhost` and Loopgate on 127.0.0.1, so the browser
 * treats the frame as a third party's. Assign `html`, `headers` or `user` to change what it serves.
 */
export async function startSite(stack, { kind = "anonymous", limits = {}, runner = parrot, ...more } = {}) {
  const agent = await mockServer(runner);
  const server = await mockServer(async ({ path }, response) => {
    if (path === "/loopgate-assertion") {
      site.assertions++;
      response.statusCode = site.user ? 200 : 401;
      response.end(site.user && (await loop.assertion(site.user)));
      return;
    }
    response.writeHead(200, { "content-type": "text/html; charset=utf-8", ...site.headers });
    response.end(`<!doctype html><html lang="en"><meta name="viewport" content="width=device-width">
      <title>Shop</title><main><h1>Shop</h1><button id="sign-out">Sign out</button><output></output></main>${site.html}`);
  });
  const url = asLocalhost(server.url);
  const record = openRecord(kind, { name: "Help desk", runner: { url: agent.url }, ...more });
  Object.assign(record.identity.limits, limits);
  record.delivery.origins = [url];
  const loop = await stack.publishLoop(record);

  const script = `${stack.publicUrl}/embed.js`;
  const tag = `<script src="${script}" data-loop="${loop.publicId}" async></script>`;
  const mounted = `<script src="${script}"></script><script>
    const getAssertion = () => fetch("/loopgate-assertion").then((answer) => (answer.ok ? answer.text() : null));
    Loopgate.mount({ loop: "${loop.publicId}", getAssertion });</script>`;
  const site = {
    url,
    /** The same pages on an origin that the loop does not list. */
    unlistedUrl: server.url,
    loop,
    record,
    agent,
    tag,
    html: kind === "anonymous" ? tag : mounted,
    headers: {},
    user: { sub: "first" },
    assertions: 0,
    runs: async () => (await ok(loop.admin.get("/runs"))).items,
  };
  return site;
}

/** The chat on a page, as its user meets it. */
export function chatOn(page) {
  const frame = page.frameLocator("iframe[title=Chat]");
  const chat = {
    frame,
    launcher: page.getByRole("button", { name: /^(Open|Close) chat/ }),
    box: frame.getByRole("textbox", { name: "Message" }),
    log: frame.getByRole("log"),
    alert: frame.getByRole("alert"),
    button: (name) => frame.getByRole("button", { name, exact: true }),
    messages: () => frame.locator(".chat-text").allInnerTexts(),
    document: async () => (await page.locator("iframe[title=Chat]").elementHandle()).contentFrame(),
    async open() {
      await page.getByRole("button", { name: "Open chat" }).click();
      await frame.getByRole("heading", { level: 1 }).waitFor();
    },
    async send(text) {
      await chat.box.fill(text);
      await chat.button("Send").click();
    },
    /** Sends a message and waits for the parrot's answer. */
    async exchange(text) {
      await chat.send(text);
      await expect.poll(chat.messages).toContain(`Heard ${text}`);
    },
    async answer(label, text) {
      await frame.getByLabel(label).fill(text);
      await chat.button(label === "Email address" ? "Send code" : "Confirm").click();
    },
    shows: (text) => frame.getByText(text).waitFor(),
  };
  return chat;
}

/** Opens a page of the site, and the chat on it. */
export async function openChat(page, url) {
  await page.goto(url);
  const chat = chatOn(page);
  await chat.open();
  return chat;
}

/** The POSTs to Loopgate's API from now on, but for sockets, each with the last part of its path. */
export function watchPosts(context) {
  const posts = [];
  context.on("request", (request) => {
    if (request.method() !== "POST" || !request.url().includes("/api/loops/")) return;
    if (request.url().endsWith("/sockets")) return;
    const key = request.headers()["idempotency-key"];
    posts.push({ to: request.url().split("/").at(-1), key, body: request.postDataJSON() });
  });
  return posts;
}

/**
 * Call inside `describeInBrowser`. `begin(settings?, browserOptions?)` starts a site, and opens its chat in a
 * fresh profile.
 */
export function useChats(stack) {
  const newPage = useBrowser();
  return async function begin(settings = {}, options = {}) {
    const site = await startSite(stack, settings);
    const profile = await newPage(options);
    const posts = watchPosts(profile.context);
    return { site, posts, chat: await openChat(profile.page, site.url), ...profile };
  };
}
