import { beforeAll } from "vitest";
import { mockServer, openRecord, startStack, waitFor } from "../../support/index.ts";
import { useBrowser } from "../browser.ts";

export async function signInAs(page, name) {
  const submit = page.getByRole("button", { name: "Sign in", exact: true });
  // The page that is being left may have a Name field too.
  await submit.waitFor();
  await page.getByLabel("Name").fill(name);
  await submit.click();
  await page.getByRole("link", { name: "Loopgate" }).waitFor();
  // The link is there before the code has been redeemed.
  await waitFor(() => tokensOf(page));
}

export const tokensOf = (page) => page.evaluate(() => JSON.parse(sessionStorage.getItem("loopgate.tokens")));

export async function signInWith(loop, secret) {
  return (await loop.api.post("/identities", { assertion: await loop.assertion({}, secret) })).status;
}

/** Makes the lists at these addresses come `limit` items at a time. */
export function shortenPages(page, addresses, limit) {
  return page.route(addresses, (route) => {
    const url = new URL(route.request().url());
    if (!url.pathname.startsWith("/console/")) return route.fallback();
    url.searchParams.set("limit", limit);
    return route.continue({ url: url.href });
  });
}

/** What a person does on a page, by the words that they see. */
export function handsOn(page) {
  const button = (name, within = page) => within.getByRole("button", { name, exact: true });
  return {
    page,
    button,
    dialog: page.getByRole("dialog"),
    press: (name, within) => button(name, within).click(),
    follow: (name) => page.getByRole("link", { name, exact: true }).click(),
    async fill(label, text) {
      const field = page.getByLabel(label, { exact: true });
      // Filling alone doesn't wait for a dialog to close, and behind one the text goes nowhere.
      await field.click({ trial: true });
      await field.fill(text);
    },
    sees: (text) => page.getByText(text).filter({ visible: true }).first().waitFor(),
    row: (hasText) => page.locator("tbody tr", { hasText }),
    record: () => page.getByRole("textbox", { name: "Record" }).inputValue(),
    /** Turns to the tab again, as after working in another. */
    comeBack: () => page.evaluate(() => dispatchEvent(new Event("focus"))),
    /** From now on the page reads nothing again by itself, however long the test takes. */
    stopRefreshing: () =>
      page.evaluate(() => void Object.defineProperty(document, "hidden", { value: true })),
    /** Publishes over a live version, which has a review in between. */
    async publish() {
      await button("Publish").click();
      await button("Publish it").click();
    },
    /** Presses a copy button, and gives what it put on the clipboard. */
    async copy(name) {
      await page.evaluate(() => navigator.clipboard.writeText(""));
      await button(name).click();
      return waitFor(() => page.evaluate(() => navigator.clipboard.readText()));
    },
  };
}

/** Call inside `describeInBrowser`: a stack and a browser for the file's tests. */
export function useConsole() {
  const newPage = useBrowser();
  const world = {
    stack: undefined,
    newPage,

    /** Opens a console address in a new profile, and signs the person in on the way. */
    async open(person, path = "/", options = {}) {
      const profile = await newPage({ permissions: ["clipboard-read", "clipboard-write"], ...options });
      await profile.page.goto(world.stack.consoleUrl + path);
      await signInAs(profile.page, person.name);
      return { ...profile, ...handsOn(profile.page) };
    },

    /** Publishes a loop in an account of its own. `path(section, ...rest)` is its address in the console. */
    async publish(record = openRecord()) {
      const loop = await world.stack.publishLoop(record);
      const path = (section, ...rest) => ["/accounts", loop.accountId, section, loop.id, ...rest].join("/");
      return Object.assign(loop, { path });
    },

    /** A new person with this role in the loop's account. */
    async colleague(loop, role) {
      const person = await world.stack.person(`${role}-of-${loop.owner.name}`);
      await loop.addMember(person, role);
      return person;
    },
  };
  beforeAll(async () => {
    world.stack = await startStack();
  });
  return world;
}

/** A loop with the email check, whose runner looks an order up, asks a question, then completes. */
export async function deskRecord(name = "Returns desk") {
  const runner = await mockServer(({ path, body }, response) => {
    if (path === "/orders") return { order: "A1042" };
    if (path === "/stock") return void response.writeHead(404).end("No such shelf <b>7</b>");
    const said = body.messages.filter(({ role }) => role === "user");
    if (said.length > 1) {
      return { say: "Your label is ready.", outputs: { reason: said[1].text }, cost: 0.25 };
    }
    if (body.messages.length > 1) return { say: "Why is order A1042 coming back?", cost: 0.25 };
    return {
      calls: ["find_order", "check_stock"].map((tool) => ({ tool, arguments: { shelf: 7 } })),
      cost: 0.25,
    };
  });
  return openRecord("signed_assertion", {
    name,
    runner: { url: `${runner.url}/turn` },
    checks: [{ kind: "user_verification", method: "email" }],
    tools: [
      { name: "find_order", description: "Finds an order.", url: `${runner.url}/orders`, effect: "read" },
      { name: "check_stock", description: "Checks the stock.", url: `${runner.url}/stock`, effect: "read" },
    ],
  });
}
