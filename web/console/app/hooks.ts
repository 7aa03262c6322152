import { useEffect, useRef, useState } from "preact/hooks";
import { hasCode } from "../../../client/error.ts";
import { pause } from "../../../client/pause.ts";
import type { Page } from "../../../client/wire.ts";
import { forgetEarly } from "./early.ts";

export interface Load<Value> {
  value: Value | undefined;
  error: Error | undefined;
  /** Loads again, showing the old value meanwhile. It resolves once the outcome is on show. */
  reload(): Promise<void>;
  update(change: (value: Value) => Value): void;
}

interface LoadOptions<Value> {
  /** When it changes, the old value goes at once and the new one is loaded. */
  key?: string;
  /** The milliseconds until a value is read again, which may be `Infinity`. */
  pace?(value: Value): number;
}

export const usualPace = 15_000;
const changed = "loopgate:changed";
/** The moments at which something on show may have gone out of date. */
const occasions = [changed, "focus", "online", "visibilitychange", "popstate"];

const loading = new Set<Promise<void>>();

/** Waits for the loads under way, but not for a slow one. */
export async function untilLoaded(): Promise<void> {
  await Promise.race([Promise.all(loading), pause(2000, undefined)]);
}

export function reloadAll(): void {
  dispatchEvent(new Event(changed));
}

/**
 * The one way to load. It keeps a value up to date for as long as its tab is on show, through failures too.
 * A response that has been overtaken is dropped.
 */
export function useLoad<Value>(
  load: () => Promise<Value>,
  { key = "", pace }: LoadOptions<Value> = {},
): Load<Value> {
  const [state, setState] = useState<{ key: string; value?: Value; error?: Error }>({ key });
  const wanted = useRef({ key, load });
  wanted.current = { key, load };
  const underWay = useRef<Promise<void>>(undefined);

  function start(): Promise<void> {
    const { key, load } = wanted.current;
    const settle = (next: (old: typeof state) => typeof state) =>
      underWay.current === own ? setState(next) : underWay.current;
    const own: Promise<void> = load().then(
      (value) => settle(() => ({ key, value })),
      (error) => {
        // A fault leaves the old value on show, but what is gone or forbidden must go.
        const isGone = hasCode(error, "not_found", "owner_only");
        return settle((old) => ({ key, error, value: old.key === key && !isGone ? old.value : undefined }));
      },
    );
    underWay.current = own;
    loading.add(own);
    return own.finally(() => loading.delete(own));
  }

  function reload(): Promise<void> {
    // Whatever calls for a second read has outdated the early ones too.
    forgetEarly();
    return start();
  }

  function reloadIfShown(): void {
    if (!document.hidden) reload();
  }

  useEffect(() => {
    start();
    for (const occasion of occasions) addEventListener(occasion, reloadIfShown);
    return () => {
      for (const occasion of occasions) removeEventListener(occasion, reloadIfShown);
    };
  }, [key]);

  const current = state.key === key ? state : undefined;
  useEffect(() => {
    const { value, error } = current ?? {};
    if (value === undefined && !error) return;
    const wait = Math.min((value && pace?.(value)) ?? usualPace, error ? usualPace : Infinity);
    if (wait === Infinity) return;
    const timer = setTimeout(reloadIfShown, wait);
    return () => clearTimeout(timer);
  }, [current]);

  return {
    value: current?.value,
    error: current?.error,
    reload,
    update(change) {
      underWay.current = undefined;
      setState((old) => (old.key === key && old.value ? { key, value: change(old.value) } : old));
    },
  };
}

/** The first `pages` pages of a list, as one. */
type Paged<Item> = Page<Item> & { pages: number };

export interface Pages<Item> extends Load<Paged<Item>> {
  more(): Promise<void>;
}

/** A list that grows a page at a time. Reading it again keeps its length. */
export function usePages<Item>(
  loadPage: (cursor?: string) => Promise<Page<Item>>,
  { pages = 1, ...options }: LoadOptions<Page<Item>> & { pages?: number } = {},
): Pages<Item> {
  async function extend(start: Paged<Item> | undefined, to: number): Promise<Paged<Item>> {
    const { items, next_cursor } = await loadPage(start?.next_cursor ?? undefined);
    // A filtered page can be empty although later ones are not.
    const filled = (start?.pages ?? 0) + Math.sign(items.length);
    const longer = { items: [...(start?.items ?? []), ...items], next_cursor, pages: filled };
    return next_cursor && filled < to ? extend(longer, to) : longer;
  }
  const list: Load<Paged<Item>> = useLoad<Paged<Item>>(
    () => extend(undefined, list.value?.pages || pages),
    options,
  );
  return {
    ...list,
    async more() {
      const start = list.value;
      if (!start?.next_cursor) return;
      const longer = await extend(start, start.pages + 1);
      list.update(() => longer);
    },
  };
}

export interface Action {
  busy: boolean;
  error: Error | undefined;
  /** Does nothing while an earlier call is under way, so that a double click acts once. */
  run(work: () => unknown): Promise<void>;
}

export function useAction(): Action {
  const [state, setState] = useState<{ busy: boolean; error?: Error }>({ busy: false });
  const running = useRef(false);
  return {
    busy: state.busy,
    error: state.error,
    async run(work) {
      if (running.current) return;
      running.current = true;
      setState({ busy: true });
      try {
        await work();
        setState({ busy: false });
      } catch (error) {
        setState({ busy: false, error: error as Error });
      } finally {
        running.current = false;
      }
    },
  };
}
