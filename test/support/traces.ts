import { type TableName, tableLayouts } from "../../lambdas/aws/layout.ts";
import { minute } from "../../lambdas/rules/time.ts";
import { type Client, ok } from "./client.ts";
import { faults } from "./faults.ts";
import type { Stack } from "./stack.ts";

/** Reads every table, and names those that hold any of these texts. */
export async function tablesHolding(stack: Stack, ...texts: string[]) {
  const holding: string[] = [];
  for (const name of Object.keys(tableLayouts) as TableName[]) {
    const stored = JSON.stringify(await stack.table(name).rows()).toLowerCase();
    if (texts.some((text) => stored.includes(text.toLowerCase()))) holding.push(name);
  }
  return holding;
}

/** One pass of the eraser, once all that was under way has had time to end. */
export async function laterSweep(stack: Stack) {
  stack.advanceClock(16 * minute);
  await stack.sweep();
}

/** Kills the eraser after a delete in `first`, and then at a pass for each other table that it still has rows in. */
export async function interruptEraser(stack: Stack, first: string, tables: string[]) {
  for (const table of new Set([first, ...tables])) {
    const death = stack.aws.inject({ fn: "eraser", table, action: "DeleteItem" }, faults.killAfter);
    await laterSweep(stack).catch(() => undefined);
    death.remove();
    // It works on several tables at once, so it may have emptied the others by now.
    if (table === first && death.hits === 0) throw new Error(`The eraser deleted nothing in ${table}`);
  }
}

/** The responses to an export, page by page. */
export async function exportPages(manager: Client, query: Record<string, string>) {
  const pages = [];
  for (let from = {}; ; ) {
    const page = await ok(manager.get(`/users/export?${new URLSearchParams({ ...query, ...from })}`));
    pages.push(page);
    if (!page.next_cursor) return pages;
    from = { cursor: page.next_cursor };
  }
}

export const exportOf = async (manager: Client, subject: string, more = {}) =>
  (await exportPages(manager, { subject, ...more })).flatMap(({ items }) => items);
