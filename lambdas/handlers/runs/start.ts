import type { ApiRequest } from "../../http/request.ts";
import type { RequestBody } from "../../http/request-bodies.ts";
import type { ResponseBody } from "../../http/response-bodies.ts";
import type { Admitted } from "../../http/serve.ts";
import { requireAddress } from "../../rules/email/address.ts";
import { Refusal } from "../../rules/errors.ts";
import { newId, timeOf } from "../../rules/ids.ts";
import { longestWait, rateLimited, windowFor } from "../../rules/limits.ts";
import { firstIdOf } from "../../rules/lineage.ts";
import { networkWindow, realmOf, subjectWindow } from "../../rules/loop.ts";
import { newRun } from "../../rules/run/commands.ts";
import { isRemoved } from "../../rules/run/removal.ts";
import type { Run } from "../../rules/run/run.ts";
import { expectedStarter, noteAdmitted, noteRefused } from "../../services/auth/expected-starters.ts";
import {
  idempotencyScopes,
  isUser,
  keyClaims,
  type RunCaller,
  speakerOf,
} from "../../services/auth/run-callers.ts";
import { admitStarter, type StartAccess } from "../../services/auth/starters.ts";
import { screenInput } from "../../services/email-check/secrets.ts";
import { giveAllBack, spendLimits } from "../../services/limits/spend.ts";
import { turnLimits } from "../../services/limits/turns.ts";
import { summaryOf } from "../../services/runs/views.ts";
import { peekBudget } from "../../store/budgets.ts";
import { countToday } from "../../store/daily-counts.ts";
import { loadUser } from "../../store/users.ts";
import { loadRecord } from "../../store/versions.ts";
import { peek } from "../../store/windows.ts";
import { dispatch, launch } from "./dispatch.ts";
import { type Attempt, claimStart, newAttempt, type StartClaim, type StartRequest } from "./start-claim.ts";

interface Draft extends StartAccess {
  /** Its id and time are those of whichever attempt stores it. */
  draft: Run;
  claim?: StartClaim;
}

async function claimAhead(request: StartRequest): Promise<StartClaim | undefined> {
  const expected = request.idempotencyKey ? await expectedStarter(request) : undefined;
  return expected && claimStart(request, expected.loopId, expected.scopes);
}

/** Where it can, it claims the `Idempotency-Key` beside the admission, which saves a round trip. */
export async function admitAndDraft(anyRequest: ApiRequest): Promise<Admitted<Draft>> {
  const request = anyRequest as StartRequest;
  // Whatever is wrong with the request is found again below, in the order in which a caller may hear of it.
  const early = claimAhead(request).catch(() => undefined);
  try {
    const access = await admitStarter(request);
    const { caller } = access;
    noteAdmitted(request, caller);
    const draft = draftRun(request, caller, request.json());
    return {
      ...access,
      draft,
      claim: (await early) ?? claimStart(request, caller.loop.id, idempotencyScopes(caller)),
    };
  } catch (error) {
    const claim = await early;
    // Anyone can make up credentials, and those must not push the real ones out of memory.
    if (claim) noteRefused(request);
    await claim?.withdraw();
    throw error;
  }
}

export async function startRun(
  { caller, user: standing, draft, claim }: Draft,
  request: StartRequest,
): Promise<ResponseBody<"runSummary">> {
  const { loop } = caller;
  const body = request.json();
  // A key may have named a subject.
  request.consumer = { loopId: draft.loopId, realm: draft.realm, subject: draft.subject, keyId: draft.keyId };

  const begin = async ({ runId, ...hits }: Attempt): Promise<Run> => {
    const { checks } = await loadRecord(loop.id, draft.recordId);
    const [user] = await Promise.all([
      checks.length > 0 && loadUser(draft),
      spendOnRun(request, caller, draft, hits),
    ]);
    const input = user
      ? await screenInput(draft, { loop, user, email: draft.check.given }, body.input)
      : body.input;
    const stored = await launch(loop, {
      ...(input === body.input ? draft : draftRun(request, caller, { ...body, input })),
      id: runId,
      createdAt: timeOf(runId.slice("run_".length)),
      startKey: claim?.key,
      blocks: standing.blocks,
      erasures: standing.erasures,
    });
    return stored.isNew ? stored.run : resume(stored.run);
  };

  const resume = async (first: Run): Promise<Run> => {
    if (isRemoved(first, loop, standing, request.now)) {
      throw new Refusal(
        "conflict",
        "The run that this Idempotency-Key started has been erased. Use a new key.",
      );
    }
    await dispatch(loop, first, first);
    return first;
  };

  const run = await (claim ? claim.beginOnce({ begin, resume }) : begin(newAttempt(request)));
  return summaryOf({ ...run, status: "working", waitingFor: null, cost: 0 });
}

function draftRun(request: StartRequest, caller: RunCaller, body: RequestBody<"startRun">): Run {
  const { loop, via, key } = caller;
  const named = body.subject?.toString();
  const email = body.email ?? undefined;
  if (!key && (named !== undefined || email !== undefined)) {
    throw new Refusal(
      "bad_request",
      "Only an API key may give subject or email. A user's come from their sign-in.",
    );
  }
  const given = email === undefined ? caller.email : requireAddress(email);
  const { version, recordId, identity } = loop.published;
  const origin = {
    id: newId("run", request.now),
    loopId: loop.id,
    version,
    recordId,
    loopRevision: loop.revision,
    via,
    realm: named === undefined ? caller.realm : realmOf(identity),
    subject: named ?? caller.subject,
    check: { given, codes: [], emails: 0 },
  };
  const speaker = speakerOf(request, caller, keyClaims(caller, origin, body.claims));
  return newRun(origin, speaker, body, request.now);
}

async function spendOnRun(
  request: StartRequest,
  caller: RunCaller,
  run: Run,
  { hit, abandonedHit }: Omit<Attempt, "runId">,
): Promise<void> {
  const { loop, key } = caller;
  const record = await loadRecord(loop.id, run.recordId);
  const { budget, windows: perTurn, daily } = turnLimits(loop, record, record, run);
  const perIp = isUser(caller) ? networkWindow(loop, request.network) : undefined;
  const perKey = key?.limit && windowFor("key_limit", key.limit, loop.id, firstIdOf(key));
  const isNamed = run.realm === realmOf(loop.published.identity);
  const perSubject = isNamed ? subjectWindow(loop, "per_subject_runs", run) : undefined;
  const own = [perSubject ?? [], perTurn].flat();
  const refundable = [perKey ?? [], own].flat();
  if (abandonedHit) await giveAllBack([perIp ?? [], refundable].flat(), abandonedHit);
  const alreadyFull = await Promise.all([
    peekBudget(budget, request.now),
    // One subject who is over their limit mustn't use up the limit that the key has for everyone.
    ...(perKey ? own.map((window) => peek(window, request.now, hit)) : []),
  ]);
  const allowances = await spendLimits([perIp, perKey, own], hit, longestWait(...alreadyFull));
  const full = daily && (await countToday(daily, Date.now(), hit)).full;
  if (!full) return request.reportAllowances(allowances);
  await giveAllBack(refundable, hit);
  throw rateLimited(Date.now(), full);
}
