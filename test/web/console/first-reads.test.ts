import { expect, test } from "vitest";
import { ok, runToRest } from "../../support/index.ts";
import { describeInBrowser } from "../browser.ts";
import { useConsole } from "./console.ts";

describeInBrowser("a screen that is opened afresh", () => {
  const world = useConsole();

  /** Opens an address with `/console/me` held back until `release()`. `asked` has each request's last segment. */
  async function openHeld({ page }, path) {
    const asked = [];
    const { promise: released, resolve: release } = Promise.withResolvers();
    await page.goto("about:blank");
    page.on("request", (request) => {
      if (request.resourceType() === "fetch") asked.push(new URL(request.url()).pathname.split("/").at(-1));
    });
    await page.route("**/console/me", (route) => released.then(() => route.continue()));
    await page.goto(world.stack.consoleUrl + path);
    return { asked, release };
  }

  async function signedIn(person) {
    const hands = await world.open(person);
    // So that only the test makes a page read anything again.
    await hands.page.addInitScript(() => Object.defineProperty(document, "hidden", { value: true }));
    return hands;
  }

  test.for([
    ["loops", "Version 1", ["loops"], []],
    ["loops/LOOP", "Save the draft", ["LOOP"], ["versions"]],
    ["loops/LOOP/usage?days=7", "No usage in this period", ["LOOP", "usage"], []],
    ["loops/LOOP/webhooks", "No deliveries", ["LOOP", "deliveries"], []],
    ["loops/LOOP/versions", "Published by", ["LOOP", "versions"], []],
    ["loops/gone/versions", "There is no such loop", ["gone", "versions"], []],
    ["runs/LOOP?status=failed&subject=ann", "No runs match", ["loops", "runs", "members"], []],
    ["users/LOOP", "Nobody is blocked", ["loops", "blocked"], []],
    ["users/LOOP?subject=ann", "None is stored for this subject", [], ["standing", "runs"]],
    ["members", "Leave…", ["members"], ["invitations"]],
    ["audit", "Published", ["audit", "loops"], []],
  ])("%s makes its first reads beside /console/me, and none twice", async ([path, text, early, later]) => {
    const loop = await world.publish();
    const named = (each) => each.replace("LOOP", loop.id);
    const hands = await signedIn(loop.owner);
    const { asked, release } = await openHeld(hands, `/accounts/${loop.accountId}/${named(path)}`);
    await expect.poll(() => asked).toEqual(["me", ...early].map(named));
    release();
    await hands.sees(text);
    await expect.poll(() => asked).toEqual(["me", ...early, ...later].map(named));
  });

  test("someone outside the account is told so, and no run is opened", async () => {
    const loop = await world.publish();
    const run = await runToRest(await loop.mintKey(), "hello", { subject: "ann" });
    const hands = await signedIn(await world.stack.person("outsider"));
    const { asked, release } = await openHeld(hands, loop.path("runs", run.id));
    release();
    await hands.sees("Page not found");
    expect(asked).toEqual(["me", "members"]);
  });

  test("a read that failed early is shown by its view, and trying again makes a new one", async () => {
    const loop = await world.publish();
    const hands = await signedIn(loop.owner);
    await hands.page.route("**/deliveries", (route) => route.abort(), { times: 1 });
    (await openHeld(hands, loop.path("loops", "webhooks"))).release();
    await hands.sees("The connection failed");
    await hands.press("Try again");
    await hands.sees("No deliveries");
  });

  test("an early response that no view took is not shown later", async () => {
    const { owner, accountId, id: other } = await world.publish();
    const { draft } = await ok(owner.get(`/loops/${other}`));
    const { id } = await ok(owner.post(`/accounts/${accountId}/loops`, draft));
    const hands = await world.open(owner);
    const answered = hands.page.waitForResponse(/\/console\/.*\/versions/);
    (await openHeld(hands, `/accounts/${accountId}/loops/${id}/versions`)).release();
    await answered;
    await hands.sees("This loop is not published yet");
    await hands.follow("Go to the record");
    await hands.press("Publish");
    await hands.sees("Version 1");
    await hands.stopRefreshing();
    await hands.follow("Versions");
    await hands.sees("Published by");
  });
});
