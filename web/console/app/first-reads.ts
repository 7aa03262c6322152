import { versionsPerPage } from "../views/loops/versions-tab.tsx";
import { filtersIn } from "../views/runs/list.tsx";
import { periodIn } from "../views/usage/usage-tab.tsx";
import { longestPage, readEarly } from "./api.ts";

/**
 * A view appears only once the person, and often the loop, has been read. So when the console opens, this starts
 * the reads that the address foretells, side by side. The view may never appear, so a run, a user and a loop's keys
 * are left for it to ask for.
 */
export function startFirstReads({ pathname, searchParams: query }: URL): void {
  readEarly("me", {});
  const [root, accountId, section, loopId, part] = pathname.split("/").filter(Boolean);
  if (root !== "accounts" || !accountId) return;
  const readAll = (list: "listLoops" | "listMembers"): void =>
    readEarly(list, { accountId, limit: longestPage });

  switch (section) {
    case "loops":
      if (!loopId) readEarly("listLoops", { accountId });
      else if (loopId !== "new") startLoopReads(loopId, part, query);
      break;
    case "runs":
      if (!part) readAll("listLoops");
      if (loopId && !part) readEarly("listLoopRuns", { loopId, ...filtersIn(query) });
      if (loopId) readAll("listMembers");
      break;
    case "users":
      if (loopId && query.get("subject")) break;
      readAll("listLoops");
      if (loopId) readEarly("listBlockedUsers", { loopId });
      break;
    case "chat":
      readAll("listLoops");
      break;
    case "members":
      readEarly("listMembers", { accountId });
      break;
    case "audit":
      readEarly("readAudit", { accountId });
      readAll("listLoops");
  }
}

function startLoopReads(loopId: string, tab: string | undefined, query: URLSearchParams): void {
  readEarly("readLoop", { loopId });
  if (tab === "usage") readEarly("readUsage", { ...periodIn(query, loopId), by: "day" });
  if (tab === "webhooks") readEarly("listDeliveries", { loopId });
  if (tab === "versions") readEarly("listVersions", { loopId, limit: versionsPerPage });
}
