import { Refusal } from "./errors.ts";
import { digest, randomText, timeOf, timeText } from "./ids.ts";
import type { Rate } from "./rates.ts";
import { inWords, second } from "./time.ts";

/** Secrets Manager keeps about 100 versions, and can discard none that is under a day old. */
export const secretsPerDay = 40;
export const emailsPerRun = 5;

const causes = {
  per_ip: "Too many requests have come from your network.",
  per_subject_runs: "You have started as many conversations as are allowed for now.",
  per_subject_budget: "You have used up your allowance for now.",
  per_subject_turns: "You have sent as many messages as are allowed for now.",
  per_ip_turns: "Too many messages have come from your network.",
  key_limit: "This API key has started as many runs as its limit allows.",
  sign_ins_per_user: "You have signed in too often.",
  sockets_per_user: "You have opened too many connections.",
  daily_turns: "This assistant has reached its limit for today.",
  secrets_per_day: `This loop has made ${secretsPerDay} secrets within a day.`,
  emails_per_run: `This conversation has had its ${emailsPerRun} emails. Use the latest code, or start a new conversation.`,
  emails_per_address: "Too many codes have been sent to that address.",
  emails_per_network: "Too many codes have been asked for from your network.",
  emails_per_loop: "This assistant has sent all the emails that it may send today.",
  emails_total: "No more emails can be sent today.",
  wrong_codes: "Too many wrong codes have been tried for that address.",
} as const;

export type LimitName = keyof typeof causes;

/** One count, such as `per_ip` for one network on one loop. */
export interface Window extends Rate {
  limit: LimitName;
  key: string;
}

/** The limit has no room before `until`. */
export interface Full {
  limit: LimitName;
  until: number;
}

/** A refusal, or how many more hits would be admitted. `remaining` may be too low, but never too high. */
export type Admission = { full: Full; remaining?: undefined } | { full?: undefined; remaining: number };

/** What one limit had left when it admitted a request. */
export interface Allowance {
  limit: LimitName;
  remaining: number;
}

export function windowFor(limit: LimitName, rate: Rate, ...owner: string[]): Window {
  return { limit, key: `${limit}#${digest(...owner)}`, amount: rate.amount, windowMs: rate.windowMs };
}

/**
 * A hit is a request's entry in a window: its time, then a nonce. Presenting the same hit again
 * spends nothing, which is what makes a retried write, or a repeated request, safe.
 */
export function newHit(now: number): string {
  return timeText(now) + randomText(8);
}

/** Hits that sort below this have left a window that ends at `now`. */
export function windowStart(window: Rate, now: number): string {
  return timeText(now - window.windowMs + 1);
}

/** A limit of N has room once its Nth newest hit has left the window. */
export function fullness(window: Window, nth: string | undefined, now: number): Full | undefined {
  if (nth === undefined || nth < windowStart(window, now)) return undefined;
  return { limit: window.limit, until: timeOf(nth) + window.windowMs };
}

export function longestWait(...fulls: (Full | undefined)[]): Full | undefined {
  return fulls.reduce((a, b) => (b && b.until > (a?.until ?? 0) ? b : a), undefined);
}

/** The one limit that no wait lifts. */
export function outOfEmails(): Refusal {
  return new Refusal("rate_limited", causes.emails_per_run, { limit: "emails_per_run" });
}

/** Names the limit with the longest wait, since trying again sooner would only meet that one. */
export function rateLimited(now: number, first: Full, ...others: (Full | undefined)[]): Refusal {
  const { limit, until } = longestWait(first, ...others) as Full;
  const seconds = Math.max(1, Math.ceil((until - now) / second));
  return new Refusal("rate_limited", `${causes[limit]} You can try again in ${inWords(seconds)}.`, {
    limit,
    retry_after: seconds,
  });
}

export function tooManyAtOnce(): Refusal {
  return new Refusal("unavailable", "Too many requests came at the same moment to be counted. Try again.");
}
