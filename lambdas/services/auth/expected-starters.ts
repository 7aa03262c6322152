// Tells whose `Idempotency-Key` a start would claim, with no round trip. It admits nobody, since the credential
// may have stopped. But a credential stands for one caller all its life, so it is never wrong about who that is.

import QuickLRU from "quick-lru";
import type { ApiRequest } from "../../http/request.ts";
import { readUserToken } from "../../rules/identity/tokens.ts";
import { digest } from "../../rules/ids.ts";
import { publicIdOf } from "../../rules/loop.ts";
import { findRootKey } from "../../store/root-secret.ts";
import { presentedKey } from "./keys.ts";
import { idempotencyScopes, isUser, type RunCaller } from "./run-callers.ts";

interface Starter {
  loopId: string;
  scopes: string[][];
}

/** How each credential's last start was judged here. */
const verdicts = new QuickLRU<string, Starter | "refused">({ maxSize: 2000 });
/** A token gives its loop's epoch, and an epoch has one realm. */
const realms = new QuickLRU<string, string>({ maxSize: 1000 });

/** One name, however the header is spelled. API Gateway takes the console's token without `Bearer`, too. */
function credentialOf(request: ApiRequest): string {
  const credential = request.bearer ?? request.event.headers.authorization ?? "";
  return digest(request.param("publicId"), request.param("loopId"), credential);
}

/** A key must have been admitted here before. A user token need only be genuine, and it throws if not. */
export async function expectedStarter(request: ApiRequest): Promise<Starter | undefined> {
  const verdict = verdicts.get(credentialOf(request));
  if (verdict) return verdict === "refused" ? undefined : verdict;
  if (request.route.api === "console" || !request.bearer || presentedKey(request, "api")) return undefined;
  const { loop, epoch, subject, expires } = await readUserToken(request.bearer, findRootKey);
  const realm = realms.get(`${loop} ${epoch}`);
  if (!realm || publicIdOf(loop) !== request.param("publicId") || expires <= request.now) return undefined;
  return { loopId: loop, scopes: idempotencyScopes({ realm, subject }) };
}

export function noteAdmitted(request: ApiRequest, caller: RunCaller): void {
  const { loop } = caller;
  verdicts.set(credentialOf(request), { loopId: loop.id, scopes: idempotencyScopes(caller) });
  if (isUser(caller)) realms.set(`${loop.id} ${loop.published.epoch}`, caller.realm);
}

/** Or every later start with a stopped credential would make a claim, and withdraw it. */
export function noteRefused(request: ApiRequest): void {
  verdicts.set(credentialOf(request), "refused");
}
