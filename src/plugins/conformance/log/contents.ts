// Where pages and entries of output are cut is up to the plugin, so checks look at logs through these.
import assert from "node:assert/strict";
import type { Log, LogKey, LogMatch, LogPage, LogReading, LogSearch } from "../../../contracts/log.ts";
import type { LogEntry } from "../../../contracts/log-entry.ts";
import type { Item } from "./sample-logs.ts";

const MOST_ANSWERS = 10_000;

export async function pagesOf(log: Log, key: LogKey, options?: LogReading): Promise<LogPage[]> {
  const pages: LogPage[] = [];
  for await (const page of log.read(key, options)) pages.push(page);
  return pages;
}

/** Output that is adjacent becomes one text, with a character for each byte. */
export function itemsOf(entries: LogEntry[]): Item[] {
  const items: Item[] = [];
  for (const entry of entries) {
    const item = entry.type === "output" ? Buffer.from(entry.data).toString("latin1") : entry;
    const last = items.at(-1);
    if (typeof item === "string" && typeof last === "string") items[items.length - 1] = last + item;
    else if (item !== "") items.push(item);
  }
  return items;
}

export async function contents(log: Log, key: LogKey, options?: LogReading): Promise<Item[]> {
  return itemsOf((await pagesOf(log, key, options)).flatMap(({ entries }) => entries));
}

export function lengthOf(entries: LogEntry[]): number {
  return entries.reduce((sum, entry) => sum + (entry.type === "output" ? entry.data.length : 1), 0);
}

/** Goes through all pages. */
export async function matches(log: Log, text: string, query: Partial<LogSearch> = {}): Promise<LogMatch[]> {
  const { limit = 100 } = query;
  const found: LogMatch[] = [];
  let page: string | undefined;
  for (let answers = 0; answers < MOST_ANSWERS; answers++) {
    const { items, next } = await log.search({ ...query, text, limit, ...(page !== undefined && { page }) });
    assert.ok(items.length <= limit, "an answer holds more than the limit");
    found.push(...items);
    if (next === undefined) return found;
    page = next;
  }
  assert.fail("the pages of a search do not end");
}

/** As `number:text`. */
export async function linesFound(log: Log, text: string, query?: Partial<LogSearch>): Promise<string[]> {
  return (await matches(log, text, query)).map((match) => `${match.line}:${match.text}`);
}
