import QuickLRU from "quick-lru";
import type { ApiRequest } from "../../http/request.ts";
import type { Admitted } from "../../http/serve.ts";
import { memberOf } from "../../rules/account.ts";
import { type ApiKey, requireScope } from "../../rules/api-keys.ts";
import { requireKind } from "../../rules/delivery.ts";
import { Refusal } from "../../rules/errors.ts";
import { readUserToken, requireWorkingToken, subjectSealedIn } from "../../rules/identity/tokens.ts";
import { type Claims, excessOf, listedClaims } from "../../rules/identity/user-claims.ts";
import { digest } from "../../rules/ids.ts";
import { placeOf } from "../../rules/lineage.ts";
import { chatRealm, keyRealm, type LiveLoop, loopIdOf, realmOf, requireLive } from "../../rules/loop.ts";
import { requireUnblocked } from "../../rules/measures.ts";
import { blockOf } from "../../rules/network.ts";
import { tierOf } from "../../rules/record/limits.ts";
import { sealerOf } from "../../rules/root-key.ts";
import { standing } from "../../rules/run/closures.ts";
import type { Speaking } from "../../rules/run/commands.ts";
import { isRemoved } from "../../rules/run/removal.ts";
import type { Run } from "../../rules/run/run.ts";
import type { Credential, Listener } from "../../rules/sockets.ts";
import type { User } from "../../rules/user.ts";
import { scopes, type Via } from "../../rules/vocabulary.ts";
import { recordLastUse } from "../../store/keys.ts";
import { findRootKey } from "../../store/root-secret.ts";
import { loadRun } from "../../store/runs.ts";
import { expectUser } from "../users/lookup.ts";
import { admitted } from "./admitted.ts";
import { admitToLoop, loginExpiry } from "./console.ts";
import { judgeKey, presentedKey } from "./keys.ts";
import { judgeWayIn } from "./public.ts";

/** Whoever is calling a run route: a user, a key acting as itself, or a person in the console. */
export interface RunCaller {
  loop: LiveLoop;
  via: Via;
  realm: string;
  subject: string;
  email?: string;
  /** A user's, as far as the live version lists them. */
  claims?: Claims;
  key?: ApiKey;
  /** What a user or a person was admitted on. */
  credential?: Credential;
  isOwner?: boolean;
  /** What the owner has done about a user. */
  user?: User;
}

export function isUser({ via }: RunCaller): boolean {
  return via === "embed" || via === "sdk";
}

export async function admitCaller(request: ApiRequest): Promise<Admitted<RunCaller>> {
  return admitted(await identifyCaller(request));
}

async function identifyCaller(request: ApiRequest): Promise<RunCaller> {
  if (request.route.api === "console") {
    const { loop, person, account } = await admitToLoop(request);
    const credential: Credential = { kind: "member", personId: person.id, expires: loginExpiry(request) };
    const isOwner = memberOf(account, person.id)?.role === "owner";
    return {
      loop: requireLive(loop),
      via: "chat",
      realm: chatRealm,
      subject: person.id,
      credential,
      isOwner,
    };
  }
  const key = presentedKey(request, "api");
  return key ? admitKey(request, key) : admitUser(request);
}

async function admitUser(request: ApiRequest): Promise<RunCaller> {
  const { bearer } = request;
  const unauthenticated = (): Refusal =>
    new Refusal("unauthenticated", "Send a user token or an API key, as Authorization: Bearer ….");
  if (!bearer && request.origin === undefined) throw unauthenticated();
  const find = expectUser(loopIdOf(request.param("publicId")), () => ({
    subject: subjectSealedIn(bearer ?? ""),
  }));
  const { loop, via, source } = await judgeWayIn(request);
  if (!bearer) throw unauthenticated();
  const { subject, email, claims: signed, ...token } = await readUserToken(bearer, findRootKey);
  const { identity } = loop.published;
  const realm = realmOf(identity);
  const user = await find(loop, { realm, subject });
  request.consumer = { loopId: loop.id, realm, subject };
  requireWorkingToken(token, loop, user, request.now);
  if (!request.route.callers.includes("user")) {
    throw new Refusal(
      "scope_missing",
      `This needs an API key with the ${request.route.callers[0]} scope, not a user token.`,
    );
  }
  const credential: Credential = {
    kind: "user",
    userId: user.id,
    token,
    rootKeyId: sealerOf(bearer),
    ...source,
  };
  return { loop, via, realm, subject, email, claims: listedClaims(identity, signed), credential, user };
}

const notForKeys = (): Refusal =>
  new Refusal("scope_missing", "This needs a user token. No API key can do it.");

async function admitKey(request: ApiRequest, text: string): Promise<RunCaller> {
  const { loop, key } = await judgeKey(request, text, "api");
  request.consumer = { loopId: loop.id, keyId: key.id };
  const { delivery } = loop.published;
  requireKind(delivery, "api");
  const scope = scopes.find((each) => request.route.callers.includes(each));
  if (!scope) throw notForKeys();
  requireScope(key, delivery, scope);
  request.waitUntil(recordLastUse(loop.id, "api", key, request.now));
  return { loop, via: "api", realm: keyRealm, subject: `key:${key.id}`, key };
}

export interface ListenerAccess {
  loop: LiveLoop;
  listener: Listener;
  credential: Credential;
}

/** A user, or a person in the console, who wants to hear of their own runs. */
export async function admitListener(request: ApiRequest): Promise<Admitted<ListenerAccess>> {
  const { loop, realm, subject, credential } = await identifyCaller(request);
  if (!credential) throw notForKeys();
  return admitted({ loop, listener: { realm, subject }, credential });
}

export function isOwnRun(caller: RunCaller, run: Pick<Run, "realm" | "subject">): boolean {
  return run.realm === caller.realm && run.subject === caller.subject;
}

export interface RunAccess {
  caller: RunCaller;
  run: Run;
  /** What the owner has done about the run's user. */
  user: User;
}

/** A run's user never changes, so from a run's second request on they are read beside it. */
const usersOfRuns = new QuickLRU<string, Listener>({ maxSize: 10_000 });

type RunAdmission = (request: ApiRequest) => Promise<Admitted<RunAccess>>;

const speaksIn = (caller: RunCaller, run: Run): boolean => caller.key !== undefined && run.via === "api";

// Everyone reaches their own runs. Besides, keys and the console read all, keys write to those that a key
// started, and an owner cancels any.
export const admitRunReader: RunAdmission = admitToRun((caller) => !isUser(caller), "");
export const admitRunWriter: RunAdmission = admitToRun(speaksIn, " that you can write to");
export const admitRunCanceller: RunAdmission = admitToRun(
  (caller, run) => caller.isOwner === true || speaksIn(caller, run),
  " that you can write to",
);

function admitToRun(reachesOthers: (caller: RunCaller, run: Run) => boolean, which: string): RunAdmission {
  return async (request) => {
    // Clients poll a run, so it is read in the same round trip as the credential is judged.
    const runId = request.param("runId");
    const stored = loadRun(runId);
    request.waitUntil(stored);
    const loopId = request.param("loopId") || loopIdOf(request.param("publicId"));
    const isOthers = request.route.api === "console" || presentedKey(request, "api") !== undefined;
    const find = expectUser(loopId, () => (isOthers ? usersOfRuns.get(runId) : undefined));
    const caller = await admitCaller(request);
    const run = await stored;
    const { loop } = caller;
    const noSuchRun = (): Refusal => new Refusal("not_found", `There is no such run${which}.`);
    if (run?.loopId !== loop.id || !(isOwnRun(caller, run) || reachesOthers(caller, run))) throw noSuchRun();
    if (loop.measures && !caller.user) usersOfRuns.set(runId, { realm: run.realm, subject: run.subject });
    const user = caller.user ?? (await find(loop, run));
    if (isRemoved(run, loop, user, request.now)) throw noSuchRun();
    if (request.route.callers.includes("create_runs")) requireUnblocked(user);
    return admitted({ caller, user, run: standing(run, loop, request.now, user) });
  };
}

/** The claims in a body, as far as the live version lists them. Only a key's word for a subject is taken. */
export function keyClaims(
  { loop, key }: RunCaller,
  { realm }: Pick<Run, "realm">,
  given?: Claims | null,
): Claims | undefined {
  if (!given) return undefined;
  if (!key)
    throw new Refusal("bad_request", "Only an API key may give claims. A user's come from their sign-in.");
  if (realm === keyRealm)
    throw new Refusal("bad_request", "claims are about a user, so the run needs a subject.");
  const claims = listedClaims(loop.published.identity, given) ?? {};
  const excess = excessOf(claims);
  if (excess) throw new Refusal("too_large", `The body ${excess}.`);
  return claims;
}

/** A key's server speaks for many people, so its network isn't held to one person's caps. */
export function speakerOf(request: ApiRequest, caller: RunCaller, fromKey?: Claims): Speaking {
  const { loop, key } = caller;
  const claims = key ? fromKey : (caller.claims ?? {});
  const vouched = claims && { claims, tier: tierOf(loop.published.identity, claims), at: request.now };
  if (key) return { lane: "key", keyId: placeOf(key), network: undefined, block: undefined, vouched };
  const block = blockOf(request.network);
  return {
    lane: "chat",
    keyId: undefined,
    network: digest(request.network),
    block: block && digest(block),
    vouched,
  };
}

/**
 * Whom an `Idempotency-Key` holds for. All of a loop's API keys are one caller, so that a retry may cross a
 * change of key. A record in format 1 is filed under the one key.
 */
export function idempotencyScopes({
  realm,
  subject,
  key,
}: Pick<RunCaller, "realm" | "subject" | "key">): [string[], ...string[][]] {
  return key ? [[realm], [realm, subject]] : [[realm, subject]];
}
