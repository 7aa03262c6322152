import { useLayoutEffect, useState } from "preact/hooks";
import { LoopgateError } from "../../../client/error.ts";
import { type Attempt, type Config, type Grant, redeem, refresh, revoke, startAttempt } from "./issuer.ts";
import { stored } from "./stored.ts";

/** When a login is `expired` or `unrenewed` the page stays, with its work. When it is `ended`, the page goes. */
export type LoginState = "good" | "expired" | "unrenewed" | "ended";

interface Tokens {
  access: string;
  refresh: string | undefined;
  renewAt: number;
  /** The browser's last sign-out before this login. A later one, in any tab, ends it. */
  afterSignOut: string | undefined;
}

export const loginTroubles = {
  expired: "Your login has expired. Sign in again to go on: what you have typed is kept.",
  unrenewed: "Your login could not be renewed, because the sign-in service did not respond.",
};

const config: Config = JSON.parse(document.body.dataset.config as string);
const tokens = stored<Tokens>("tokens");
const attempt = stored<Attempt & { returnTo: string }>("attempt");
const lastSignOut = stored<string>("sign-out", localStorage);
/** Set from a sign-out to the next sign-in, since the issuer may not have heard of the sign-out. */
const mustAsk = stored<true>("must-ask", localStorage);

let renewal: Promise<Tokens> | undefined;
let state: LoginState = "good";
const watchers = new Set<(state: LoginState) => void>();

// A tab whose login has expired has no tokens left to judge, but still has a page to clear.
addEventListener("storage", ({ key }) => {
  if (key !== lastSignOut.key) return;
  liveTokens();
  become("ended");
});

function become(next: LoginState): void {
  if (state !== "ended") state = next;
  for (const watcher of watchers) watcher(state);
}

export function useLoginState(): LoginState {
  const [seen, watcher] = useState(state);
  useLayoutEffect(() => {
    watchers.add(watcher);
    watcher(state);
    return () => void watchers.delete(watcher);
  }, []);
  return seen;
}

export function publicUrl(): string {
  return config.public_url;
}

/** Tells whether the person is signed in, at the address that they asked for. If not, they are on their way to be. */
export async function resumeLogin(): Promise<boolean> {
  // The API also responds at other addresses, but the issuer sends people back to only one.
  if (location.origin !== config.console_url) {
    location.replace(location.href.replace(location.origin, config.console_url));
    return false;
  }
  if (location.pathname === "/callback") await finishLogin().catch(explain);
  // Nothing is on the page yet, so a login that is over can be made anew without asking.
  await accessToken().catch(() => undefined);
  if (liveTokens()) return true;
  await logIn();
  return false;
}

/** Leaves for the issuer, which sends the person back to this address. */
export async function logIn(): Promise<void> {
  const started = await startAttempt(config, mustAsk.get() === true).catch(explain);
  attempt.set({ ...started.attempt, returnTo: location.href });
  dispatchEvent(new Event("loopgate:login"));
  location.replace(started.url);
}

/** Every tab is signed out before the issuer is asked for anything, so an outage there changes nothing. */
export async function logOut(): Promise<void> {
  const token = tokens.get()?.refresh;
  tokens.set(undefined);
  mustAsk.set(true);
  lastSignOut.set(crypto.randomUUID());
  become("ended");
  if (await revoke(config, token)) location.replace(config.logout_url);
}

/** A live access token. Pass one that was just refused to have it renewed ahead of its time. */
export async function accessToken(refused?: string): Promise<string> {
  const current = liveTokens();
  if (!current) throw trouble("expired");
  if (current.access !== refused && Date.now() < current.renewAt) return current.access;
  // Simultaneous callers share one renewal, because a refresh token may be good for one use only.
  renewal ??= renew(current).finally(() => {
    renewal = undefined;
  });
  return (await renewal).access;
}

/** Puts the login in a bad state, which every screen shows, and gives the error for the call that met it. */
export function trouble(found: "expired" | "unrenewed"): LoopgateError {
  become(found);
  return new LoopgateError({ status: 401, code: "unauthenticated", detail: loginTroubles[found] });
}

function liveTokens(): Tokens | undefined {
  const current = tokens.get();
  if (!current || current.afterSignOut === lastSignOut.get()) return current;
  tokens.set(undefined);
  become("ended");
  revoke(config, current.refresh);
  return undefined;
}

async function finishLogin(): Promise<void> {
  const callback = new URL(location.href);
  const started = attempt.get();
  attempt.set(undefined);
  history.replaceState(null, "", started?.returnTo ?? "/");
  // A bookmarked sign-in page, or Back after signing in, arrives with a code that this tab never asked for.
  if (!started) return;
  keep(await redeem(config, callback, started), { afterSignOut: lastSignOut.get(), refresh: undefined });
  mustAsk.set(undefined);
}

async function renew(former: Tokens): Promise<Tokens> {
  const grant =
    former.refresh &&
    (await refresh(config, former.refresh).catch(() => Promise.reject(trouble("unrenewed"))));
  // A sign-out may have come meanwhile.
  if (grant && liveTokens()) return keep(grant, former);
  tokens.set(undefined);
  throw trouble("expired");
}

/** Cognito sends a new refresh token only when it rotates them, so the former one is kept otherwise. */
function keep(grant: Grant, former: Pick<Tokens, "refresh" | "afterSignOut">): Tokens {
  const lifetime = (grant.expires_in ?? 300) * 1000;
  const kept = {
    access: grant.access_token,
    refresh: grant.refresh_token ?? former.refresh,
    renewAt: Date.now() + lifetime * 0.9,
    afterSignOut: former.afterSignOut,
  };
  tokens.set(kept);
  become("good");
  return kept;
}

function explain(cause: Error): never {
  const isSilent = cause instanceof TypeError || cause.name === "TimeoutError";
  const reason = isSilent ? "the sign-in service did not respond" : cause.message;
  throw new Error(`Signing in did not work: ${reason}.`, { cause });
}
