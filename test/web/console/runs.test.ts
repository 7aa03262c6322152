import { expect, test } from "vitest";
import { otherThan } from "../../support/desk.ts";
import { ok, openRecord, runToRest, waitForRun } from "../../support/index.ts";
import { describeInBrowser } from "../browser.ts";
import { deskRecord, shortenPages, useConsole } from "./console.ts";

const column = (page, heading) => page.locator(`td[data-heading="${heading}"]`).allTextContents();

describeInBrowser("Runs and Chat", () => {
  const world = useConsole();

  test("Runs shows each run's subject, way in, version, status and cost, and filters by address", async () => {
    const loop = await world.publish(await deskRecord());
    await runToRest(await loop.signInAs("shopper & co"));
    const key = await loop.mintKey();
    const cancelled = await runToRest(key, "hello", { subject: "clerk" });
    await ok(key.post(`/runs/${cancelled.id}/cancel`));
    await waitForRun(key, cancelled.id, ({ status }) => status === "failed");

    const { page, row, follow, fill, press, sees } = await world.open(loop.owner);
    await follow("Runs");
    await row("shopper").waitFor();
    expect((await row("shopper").locator("td").allTextContents()).slice(0, 5)).toEqual([
      "shopper & co",
      "waiting for message",
      "sdk",
      "1",
      "0.5",
    ]);

    await page.getByLabel("Status").selectOption("failed");
    await expect.poll(() => column(page, "Subject")).toEqual(["clerk"]);
    await fill("Subject or run id", "shopper & co");
    await press("Filter");
    await sees("No runs match");
    await page.getByLabel("Status").selectOption("Any");
    await page.reload();
    await expect.poll(() => column(page, "Subject")).toEqual(["shopper & co"]);

    await page.goto(world.stack.consoleUrl + loop.path("runs", cancelled.id));
    await sees(/The run failed \(cancelled\)/);
  });

  test("a subject that is typed applies when a status is picked, and a run's id opens that run", async () => {
    const loop = await world.publish();
    const key = await loop.mintKey();
    const wanted = await runToRest(key, "hello", { subject: "wanted" });
    await runToRest(key, "hello", { subject: "other" });
    const { page, fill, press, sees } = await world.open(loop.owner, loop.path("runs"));
    await fill("Subject or run id", "wanted");
    await page.getByLabel("Status").selectOption("completed");
    await expect.poll(() => column(page, "Subject")).toEqual(["wanted"]);
    await fill("Subject or run id", ` ${wanted.id} `);
    await press("Filter");
    await sees("Transcript");
    expect(page.url()).toContain(wanted.id);
  });

  test("Chat and Runs say so when the loop in view is not published", async () => {
    const live = await world.publish();
    const { id } = await ok(live.owner.post(`/accounts/${live.accountId}/loops`, "name: Sketch"));
    const { page, follow, sees } = await world.open(live.owner, `/accounts/${live.accountId}/loops/${id}`);
    for (const section of ["Chat", "Runs"]) {
      await follow(section);
      await sees("Sketch is not published yet");
      expect(page.url()).toContain(id);
    }
  });

  test("a Chat run shows whose it is, and only they can resume it", async () => {
    const loop = await world.publish(await deskRecord());
    const member = await world.colleague(loop, "member");
    await runToRest(member.under(`/loops/${loop.id}`));
    const [owner, own] = [
      await world.open(loop.owner, loop.path("runs")),
      await world.open(member, loop.path("runs")),
    ];
    for (const { follow, sees } of [owner, own]) {
      await follow(member.name);
      await sees("Transcript");
    }
    expect(await owner.page.getByText("Resume in Chat").count()).toBe(0);
    await own.follow("Resume in Chat");
    await own.sees("Why is order A1042 coming back?");
    await own.fill("Message", "Too small");
    await own.press("Send");
    await own.button("Send code").waitFor();
  });

  test("Show more reaches every run once, and the way back keeps the filters and the place", async () => {
    const loop = await world.publish();
    const key = await loop.mintKey();
    const subjects = ["a", "b", "c", "d", "e"];
    for (const subject of subjects) await runToRest(key, "hello", { subject });
    const { page, follow, press, button, row, sees } = await world.open(loop.owner, "/", {
      viewport: { width: 1280, height: 300 },
    });
    await shortenPages(page, /\/runs(\?|$)/, 2);
    await follow("Runs");
    await page.getByLabel("Status").selectOption("completed");
    await press("Show more");
    await row("completed").nth(3).waitFor();
    await press("Show more");
    await expect.poll(() => column(page, "Subject")).toEqual(subjects.toReversed());
    expect(await button("Show more").count()).toBe(0);

    for (const goBack of [() => page.locator("a.back").click(), () => page.goBack()]) {
      await page.getByRole("link", { name: "a", exact: true }).scrollIntoViewIfNeeded();
      const place = await page.evaluate(() => scrollY);
      expect(place).toBeGreaterThan(0);
      await follow("a");
      await sees("Transcript");
      await goBack();
      await expect.poll(() => column(page, "Subject")).toEqual(subjects.toReversed());
      await expect.poll(() => page.evaluate(() => scrollY)).toBe(place);
      expect(await page.getByLabel("Status").inputValue()).toBe("completed");
    }
  });

  test("Chat tries a loop with no kinds, through the email check, and Runs has the whole story", async () => {
    const loop = await world.publish({ ...(await deskRecord()), delivery: { kinds: [] } });
    const { page, follow, fill, press, sees } = await world.open(await world.colleague(loop, "member"));
    await follow("Chat");
    await fill("Message", "I have a return");
    await press("Send");
    await sees("Why is order A1042 coming back?");
    await page.reload();
    await sees("Why is order A1042 coming back?");
    await fill("Message", "Too small");
    await press("Send");
    await fill("Email address", "member@example.com");
    await press("Send code");
    const code = await world.stack.codeSentTo("member@example.com");
    await fill("6-digit code", otherThan(code));
    await press("Confirm");
    await page.getByRole("alert").waitFor();
    await fill("6-digit code", code);
    await press("Confirm");
    await sees("Your label is ready.");
    expect((await ok(loop.admin.get("/runs"))).items).toMatchObject([{ via: "chat", status: "completed" }]);

    await follow("See this run");
    await sees('"reason": "Too small"');
    expect(await page.getByRole("region", { name: "Transcript" }).locator("li p").allInnerTexts()).toEqual([
      "I have a return",
      expect.stringMatching(/^find_order succeeded\s*$/),
      expect.stringMatching(/^check_stock failed .*404/),
      "Why is order A1042 coming back?",
      "Too small",
      "Your label is ready.",
    ]);
  });

  test("an open run follows the conversation, past a read that fails", async () => {
    const loop = await world.publish(await deskRecord());
    const user = await loop.signInAs("shopper");
    const { id } = await runToRest(user);
    const { page, sees } = await world.open(loop.owner, loop.path("runs", id));
    await sees("waiting for message");
    await page.route(`**/console/loops/*/runs/${id}*`, (route) => route.abort(), { times: 1 });
    await sees("The connection failed");
    await ok(user.post(`/runs/${id}/messages`, { text: "Too large" }));
    await sees("Too large");
    await sees("waiting for email");
    expect(await page.getByRole("alert").count()).toBe(0);
  });

  test("markup in a name, a subject, a message or an output stays text", async () => {
    const markup = (place) => `<i class=injected>${place}</i>`;
    const loop = await world.publish(openRecord("signed_assertion", { name: markup("name") }));
    await loop.mintKey(["read_runs"], { name: markup("key") });
    await runToRest(await loop.signInAs(markup("subject")), markup("message"));
    const { page, follow, sees } = await world.open(loop.owner);
    const walk = [
      ["Loops", markup("name")],
      [markup("name"), "Save the draft"],
      ["Keys", markup("key")],
      ["Audit log", markup("name")],
      ["Chat", "How can we help?"],
      ["Runs", markup("subject")],
      [markup("subject"), `"echo": "${markup("message")}"`],
    ];
    for (const [link, text] of walk) {
      await follow(link);
      await sees(text);
      expect(await page.locator(".injected").count()).toBe(0);
    }
  });
});
