import { beforeAll, expect, test } from "vitest";
import { textsOf } from "../support/desk.ts";
import { ok, startStack } from "../support/index.ts";
import { describeInBrowser, loseResponse, useBrowser } from "../web/browser.ts";
import { startSite, watchPosts } from "../web/site.ts";

describeInBrowser("the SDK", () => {
  const newPage = useBrowser();
  let stack: Awaited<ReturnType<typeof startStack>>;
  beforeAll(async () => {
    stack = await startStack();
  });

  /** A page whose globals are `client`, and `failure`, which turns a rejection into plain fields. */
  async function withClient(settings = {}, origin = "url", headers = {}) {
    const site = Object.assign(await startSite(stack, settings), { headers });
    const options = { url: `${stack.publicUrl}/`, loop: site.loop.publicId };
    site.html = `<script type="module">
      import { createClient } from "${stack.publicUrl}/assets/sdk.js";
      const getAssertion = () => fetch("/loopgate-assertion").then((answer) => answer.text());
      window.client = createClient({ ...${JSON.stringify(options)}, ${settings.kind ? "getAssertion" : ""} });
      window.failure = (call) => call.then(() => "succeeded", (error) => ({ ...error, message: error.message }));
    </script>`;
    const profile = await newPage();
    const posts = watchPosts(profile.context);
    await profile.page.goto(site[origin]);
    return { site, posts, ...profile };
  }

  test("starts, waits, sends, lists, cancels and searches", async () => {
    const { page, posts } = await withClient();
    expect(posts).toEqual([]);
    const result = await page.evaluate(async () => {
      const { id } = await client.runs.start({ order: 7 });
      await client.runs.wait(id);
      await client.runs.send(id, "bye");
      const run = await client.runs.wait(id);
      await client.runs.cancel((await client.runs.start("another")).id);
      const completed = await client.runs.list({ status: "completed", include: "outputs", cursor: null });
      return {
        run,
        completed,
        failed: await client.runs.list({ status: "failed" }),
        found: await client.search("boots"),
      };
    });
    expect(result.run).toMatchObject({ via: "sdk", outputs: { ticket_id: "T-7" } });
    expect(result.completed.items).toMatchObject([{ id: result.run.id, outputs: result.run.outputs }]);
    expect(result.failed.items).toHaveLength(1);
    expect(result.found).toEqual([{ title: "About boots" }]);
  });

  test("retries a failed turn, watches its reply being written, and stops it", async () => {
    const { page, site } = await withClient({ runner: () => ({ say: 7 }) });
    const failed = await page.evaluate("client.runs.start('A story').then(({ id }) => client.runs.wait(id))");
    expect(failed).toMatchObject({ status: "waiting", problem: { code: "runner_failed" } });

    site.agent.handle = (_, response) => {
      response
        .writeHead(200, { "content-type": "text/event-stream" })
        .write('data: {"say":"Once upon."}\n\n');
    };
    const stopped = await page.evaluate(async (id) => {
      await client.runs.retry(id);
      for await (const { partial } of client.runs.watch(id)) if (partial === "Once upon.") break;
      await client.runs.stop(id);
      return client.runs.wait(id);
    }, failed.id);
    expect(stopped).toMatchObject({ waiting_for: "message", problem: null });
    expect(textsOf(stopped)).toEqual(["A story", "Once upon."]);
  });

  test("a site whose CSP blocks the socket gets the reply by reading", async () => {
    const { page, context, faults } = await withClient({}, "url", {
      "content-security-policy": `connect-src ${stack.publicUrl}`,
    });
    const { port } = new URL(stack.publicUrl);
    const headers = { "access-control-allow-origin": "*" };
    await context.route("**/sockets", (route) =>
      route.fulfill({ headers, json: { url: `ws://localhost:${port}` } }),
    );
    const run = await page.evaluate("client.runs.start('hello').then(({ id }) => client.runs.wait(id))");
    expect(run.messages.at(-1).text).toBe("Heard hello");
    await expect.poll(() => faults.join()).toContain("ws://localhost");
    await page.close();
    faults.length = 0;
  });

  test("does not retry one user's words as the next user's", async () => {
    const { page, site } = await withClient({ kind: "signed_assertion" });
    await page.route("**/runs", (route) => page.evaluate(() => client.signOut()).then(() => route.abort()), {
      times: 1,
    });
    expect(await page.evaluate(() => failure(client.runs.start("private")))).toMatchObject({
      code: "network",
    });
    expect((await ok(site.loop.admin.get("/runs"))).items).toEqual([]);
  });

  test("simultaneous calls share one sign-in, at first and after a rotation", async () => {
    const { site, page } = await withClient({ kind: "signed_assertion" });
    const tenAtOnce = "Promise.all(Array.from({ length: 10 }, () => client.runs.list()))";
    await page.evaluate(tenAtOnce);
    expect(site.assertions).toBe(1);
    await ok(site.loop.admin.post("/secret/rotate", {}));
    await page.evaluate(tenAtOnce);
    expect(site.assertions).toBe(2);
  });

  test("renews an old token before it is refused", async () => {
    const { page, posts } = await withClient();
    const { subject } = await page.evaluate("client.signIn()");
    await page.clock.setSystemTime(Date.now() + 3_590_000);
    expect(await page.evaluate("client.signIn()")).toEqual({ subject });
    expect(posts.map(({ body }) => body)).toEqual([{}, { visitor: expect.any(String) }]);
  });

  test("keeps a visitor across reloads until signOut", async () => {
    const { page } = await withClient();
    const first = await page.evaluate("client.signIn()");
    await page.reload();
    expect(await page.evaluate("client.signIn()")).toEqual(first);
    expect(await page.evaluate("client.signOut().then(client.signIn)")).not.toEqual(first);
  });

  test.each(["{broken", "null", "7", '{"token":"stale","renewAt":1e15,"visitor":"forged"}'])(
    "starts afresh when storage holds %s",
    async (stored) => {
      const { site, page } = await withClient();
      const key = `loopgate:${site.loop.publicId}:visitor`;
      await page.evaluate((entry) => localStorage.setItem(...entry), [key, stored]);
      expect(await page.evaluate("client.runs.list()")).toEqual({ items: [], next_cursor: null });
    },
  );

  test("a sign-in that is under way at signOut is not kept", async () => {
    const { page } = await withClient();
    const outcome = await page.evaluate("Promise.all([failure(client.signIn()), client.signOut()])");
    expect(outcome[0]).toMatchObject({ code: "unauthenticated" });
    expect(await page.evaluate("localStorage.length")).toBe(0);
  });

  test("a page reads a cross-origin 429, Retry-After included", async () => {
    const { site, page, posts } = await withClient({ limits: { per_ip: "1/1h" } });
    const error = await page.evaluate("failure(client.runs.start('hello'))");
    expect(error).toMatchObject({ name: "LoopgateError", status: 429, code: "rate_limited" });
    expect(error.message).toMatch(/You can try again in about /);
    expect(posts.map(({ to }) => to)).toEqual(["identities", "runs"]);

    const header = await page.evaluate(
      async (url) => (await fetch(url, { method: "POST", body: "{}" })).headers.get("Retry-After"),
      `${site.loop.api.url}/identities`,
    );
    expect(Number(header)).toBeGreaterThan(3000);
    expect(Number(header)).toBeLessThanOrEqual(error.retryAfter);
  });

  test("an unlisted site can read why it is refused", async () => {
    const { site, page } = await withClient({}, "unlistedUrl");
    expect(await page.evaluate("failure(client.runs.start('hello'))")).toMatchObject({
      code: "origin_not_allowed",
      message: expect.stringContaining(site.unlistedUrl),
    });
  });

  test("a lost answer is retried with the same key, and makes one run", async () => {
    const { site, page, context, posts } = await withClient();
    await context.route("**/runs", loseResponse, { times: 1 });
    const { id } = await page.evaluate("client.runs.start('hello')");
    const [, lost, repeated] = posts;
    expect(repeated).toEqual({ ...lost, key: expect.any(String) });
    expect(repeated.key).toBe(lost.key);
    expect(await site.runs()).toMatchObject([{ id }]);
  });
});
