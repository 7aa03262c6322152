import { request } from "./request.ts";

// Reads that were started before the view that wants them was on the page, by path.
const early = new Map<string, Promise<unknown>>();

export function startEarly(path: string): void {
  const response = request("GET", path);
  // A failure is for the view to show, and the view may never come.
  response.catch(() => undefined);
  early.set(path, response);
}

/** A response is given once. */
export function takeEarly(path: string): Promise<unknown> | undefined {
  const response = early.get(path);
  early.delete(path);
  return response;
}

export function forgetEarly(): void {
  early.clear();
}
