import { randomUUID } from "node:crypto";
import { decodeJwt, SignJWT } from "jose";
import { expect, test } from "vitest";
import { samlSettings } from "../../../lib/synth.ts";
import { ok, startStack } from "../../../support/index.ts";
import { outcome } from "../../../support/outcomes.ts";
import { runCommand } from "../../../support/process.ts";
import { identities, selfServiceScope, tokenChanges } from "./cognito.ts";

const ssoPeople = ["example.com", "guest@example.org", "kiosk.example.com"];
const stack = await startStack({ settings: { ...samlSettings, ssoPeople } });

/** Plays Cognito: asks the trigger, and puts what it adds into the access token. */
async function federated(email) {
  const person = await stack.person(`SSO_${randomUUID()}`);
  const token = await new SignJWT({
    ...decodeJwt(person.token),
    ...(await tokenChanges(stack, { identities, email })).claimsToAddOrOverride,
  })
    .setProtectedHeader({ alg: "RS256" })
    .sign(stack.local.signer.privateKey);
  return Object.assign(person.with({ token }), { token });
}

test.each([
  undefined,
  "example.com",
  "other@example.org",
  "staff@sub.example.com",
  "staff@notexample.com",
  "staff@example.com@example.net",
  "staff@\u212aiosk.example.com",
])("%s gets no token", async (email) => {
  await expect(tokenChanges(stack, { identities, email })).rejects.toThrow("no email address that may use");
  expect(stack.logText()).not.toContain("@example");
});

test("a federated person can't edit their own login either", async () => {
  const { scopesToSuppress } = await tokenChanges(stack, { identities, email: "owner@example.com" });
  expect(scopesToSuppress).toEqual([selfServiceScope]);
});

test("only a named creator starts an account, others join by invitation, and all go by their address", async () => {
  const [owner, guest] = [await federated("Owner@Example.com"), await federated("guest@example.org")];
  expect(await ok(guest.get("/me"))).toMatchObject({
    user: { name: "guest@example.org" },
    may_create_accounts: false,
  });
  expect(await outcome(guest.post("/accounts", { name: "Mine" }))).toBe("403 scope_missing");

  const account = owner.under(`/accounts/${(await ok(owner.post("/accounts", { name: "Shop" }))).id}`);
  const { code } = await ok(account.post("/invitations", { role: "member" }));
  await ok(guest.post("/invitations/accept", { code }));
  const { items } = await ok(account.get("/audit"));
  expect(items.map(({ actor }) => actor.name)).toEqual(["guest@example.org", "owner@example.com"]);
});

test("the smoke test sees the address in a token, and that the local issuer hands nobody on", async () => {
  const owner = await federated("owner@example.com");
  await ok(owner.post("/accounts", { name: "Shop" }));
  const { stdout } = await runCommand(["smoke", stack.consoleUrl], { env: { LOOPGATE_TOKEN: owner.token } });
  expect(stdout).toContain("ok      This token came through the provider");
  expect(stdout.match(/^FAILED.*/gm)).toEqual([
    "FAILED  Cognito hands a sign-in on to the company's provider",
  ]);
});
