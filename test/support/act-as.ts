import { expect } from "vitest";
import { sealedEnvironment } from "../../local/account.ts";
import type { Stack } from "./stack.ts";

/** Gives this process a function's environment and role, for a module that is imported afterwards. */
export async function actAs(stack: Stack, name: string) {
  const { plan } = stack.local.lambda.functions.get(name) ?? expect.unreachable();
  Object.assign(process.env, plan.environment, sealedEnvironment(stack.local.urls.aws, `${name}.0`));
}
