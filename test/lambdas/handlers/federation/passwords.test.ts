import { expect, test } from "vitest";
import { startStack } from "../../../support/index.ts";
import { identities, selfServiceScope, tokenChanges } from "./cognito.ts";

const stack = await startStack();
const email = "owner@example.com";

test.each(["HostedAuth", "Authentication", "NewPasswordChallenge", "AuthenticateDevice", "RefreshTokens"])(
  "%s gives a token that can't edit its own login, and is otherwise unchanged",
  async (source) => {
    expect(await tokenChanges(stack, { email }, source)).toEqual({
      scopesToSuppress: [selfServiceScope],
      claimsToAddOrOverride: {},
    });
  },
);

test("once a provider is taken out, its people can't renew their tokens", async () => {
  await expect(tokenChanges(stack, { identities, email }, "RefreshTokens")).rejects.toThrow(
    "no email address that may use",
  );
});
