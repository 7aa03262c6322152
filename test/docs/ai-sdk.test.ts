import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { build } from "esbuild";
import { beforeAll, expect, test, vi } from "vitest";
import { calls, reasoningModel, refusal, says } from "../client/mock-model.ts";
import { otherThan } from "../support/desk.ts";
import { mockServer, runToRest, startStack } from "../support/index.ts";
import { describeInBrowser, useBrowser } from "../web/browser.ts";
import { startSite } from "../web/site.ts";
import { importSample, sample } from "./samples.ts";

const page = "docs/ai-sdk.md";
let stack: Awaited<ReturnType<typeof startStack>>;
beforeAll(async () => {
  stack = await startStack();
});

/** A site whose loop has one guarded tool, and the page's runner on a model that replies like this. */
async function deploy(reply) {
  const tool = await mockServer(({ body }) => ({ sent_to: body.arguments.to }));
  const site = await startSite(stack, {
    checks: [{ kind: "user_verification", method: "email" }],
    tools: [{ name: "send_receipt", url: tool.url, effect: "send", bind: { to: "user.email" } }],
  });
  const model = reasoningModel(reply);
  vi.stubGlobal("model", model);
  const env = {
    LOOPGATE_URL: stack.publicUrl,
    LOOPGATE_LOOP: site.loop.publicId,
    RUNNER_URL: site.agent.url,
  };
  const files = { "model.js": "export const { model } = globalThis;" };
  const { POST } = await importSample(sample(page, "js", "createRunner"), env, files);
  site.agent.handle = async ({ headers, text }, response) => {
    const answer = await POST(new Request(site.agent.url, { method: "POST", headers, body: text }));
    response.writeHead(answer.status, Object.fromEntries(answer.headers));
    // A stop hangs up in mid-reply.
    await pipeline(Readable.fromWeb(answer.body), response).catch(() => {});
  };
  return { site, model, tool };
}

test("the runner outlasts a busy provider and a model's broken arguments", async () => {
  vi.spyOn(console, "error").mockImplementation(() => {});
  const replies = [
    [{ type: "error", error: refusal(429, { "retry-after": "1" }) }],
    calls("send_receipt", '{"order": "A1'),
    says("Which order?"),
  ];
  const { site, tool } = await deploy(() => replies.shift());
  const run = await runToRest(await site.loop.signIn(), "A receipt, please.");
  expect(run).toMatchObject({ waiting_for: "message", problem: null, cost: expect.closeTo(0.00036, 6) });
  expect(run.messages.at(-1).text).toBe("Which order?");
  expect(tool.requests).toEqual([]);
});

describeInBrowser("the useChat sample", () => {
  const newPage = useBrowser();

  async function open(site) {
    const component = sample(page, "jsx", "useChat")
      .replace("https://loopgate.example.com", stack.publicUrl)
      .replace("pl_yourLoop", site.loop.publicId);
    const contents = `${component}
      import { createRoot } from "react-dom/client";
      createRoot(document.querySelector("output")).render(<Chat />);`;
    const { outputFiles } = await build({
      stdin: { contents, loader: "jsx", resolveDir: "." },
      alias: { "loopgate/ai": "./client/ai/index.ts", "loopgate/browser": "./client/browser/index.ts" },
      jsx: "automatic",
      bundle: true,
      minify: true,
      write: false,
    });
    site.html = "";
    const { page: tab } = await newPage();
    await tab.goto(site.url);
    await tab.addScriptTag({ content: outputFiles[0].text });
    return tab;
  }

  test("sends a receipt, with the address and the code in neither the messages nor the prompts", async () => {
    const address = "shopper@example.com";
    const { site, model, tool } = await deploy(({ output }) =>
      output
        ? says("Sent ", "it.")
        : [...says("One ", "moment."), ...calls("send_receipt", '{"order":"A1042"}')],
    );
    const tab = await open(site);
    async function enter(label, text) {
      await tab.getByLabel(label).fill(text);
      await tab.getByRole("button", { name: "Send" }).click();
    }

    await enter("Message", "The receipt for A1042");
    await enter("Your email address", address);
    const code = await stack.codeSentTo(address);
    await enter("The code we sent you", otherThan(code));
    await expect.poll(() => tab.getByRole("alert").textContent()).not.toBe("");
    expect(tool.requests).toEqual([]);
    await enter("The code we sent you", code);

    const shown = () => tab.locator("form p").allTextContents();
    await expect.poll(shown).toEqual(["The receipt for A1042", "One moment.\nSent it."]);
    await tab.getByRole("button", { name: "Stop" }).waitFor({ state: "detached" });
    expect(await tab.getByLabel("Message").count()).toBe(1);
    expect(tool.requests).toMatchObject([{ body: { arguments: { order: "A1042", to: address } } }]);
    const prompts = JSON.stringify(model.doStreamCalls.map(({ prompt }) => prompt));
    expect(prompts).not.toMatch(new RegExp(`${address}|${code}`));
  });

  test("shows a reply as it is written, and Stop keeps it and aborts the model", async () => {
    const { site, model } = await deploy(() => []);
    const cancelled = Promise.withResolvers();
    model.doStream = async ({ abortSignal }) => {
      abortSignal.addEventListener("abort", cancelled.resolve);
      const start = (stream) => says("Once upon a time, ").forEach((part) => void stream.enqueue(part));
      return { stream: new ReadableStream({ start }) };
    };
    const tab = await open(site);
    await tab.getByLabel("Message").fill("A story");
    await tab.getByRole("button", { name: "Send" }).click();
    await tab.getByText("Once upon a").waitFor();
    await tab.getByRole("button", { name: "Stop" }).click();
    await cancelled.promise;
    await expect.poll(site.runs).toMatchObject([{ status: "waiting", waiting_for: "message" }]);
    expect(await tab.getByText("Once upon a").count()).toBe(1);
  });
});
