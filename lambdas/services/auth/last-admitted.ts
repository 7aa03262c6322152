// What this instance last found a credential to be. It admits nobody, since the credential may have stopped.
// But a credential stands for one caller all its life, so it tells whose `Idempotency-Key` a start would claim.

import QuickLRU from "quick-lru";
import type { ApiRequest } from "../../http/request.ts";
import { digest } from "../../rules/ids.ts";

export interface KnownStarter {
  loopId: string;
  scopes: string[][];
}

const starters = new QuickLRU<string, KnownStarter>({ maxSize: 2000 });

const credentialOf = (request: ApiRequest): string =>
  digest(request.param("publicId"), request.param("loopId"), request.event.headers.authorization ?? "");

export function lastAdmittedAs(request: ApiRequest): KnownStarter | undefined {
  return starters.get(credentialOf(request));
}

export function rememberStarter(request: ApiRequest, starter: KnownStarter): void {
  starters.set(credentialOf(request), starter);
}

/** Or every later start with a stopped credential would make a claim, and withdraw it. */
export function forgetStarter(request: ApiRequest): void {
  starters.delete(credentialOf(request));
}
