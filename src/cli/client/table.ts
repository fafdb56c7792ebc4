import stringWidth from "string-width";
import { type GlobalOptions, print, printJson, say } from "../terminal.ts";
import type { Page } from "./api.ts";

type Cell = string | number | null | undefined;

export type Columns<Item> = Record<string, (item: Item) => Cell>;

export function formatRows(rows: Cell[][]): string {
  const texts = rows.map((row) => row.map((cell) => String(cell ?? "").replaceAll(/\s+/g, " ") || "-"));
  const widths = (texts[0] ?? []).map((_, column) =>
    texts.reduce((most, row) => Math.max(most, stringWidth(row[column] ?? "")), 0),
  );
  return texts
    .map((row) =>
      row
        .map((cell, column) => cell + " ".repeat((widths[column] ?? 0) - stringWidth(cell)))
        .join("  ")
        .trimEnd(),
    )
    .join("\n");
}

export function formatTable<Item>(items: Item[], columns: Columns<Item>): string {
  return formatRows([
    Object.keys(columns),
    ...items.map((item) => Object.values(columns).map((cell) => cell(item))),
  ]);
}

/** `empty` says what to do where there is nothing. */
export function printList<Item>(
  page: Page<Item>,
  columns: Columns<Item>,
  empty: string,
  { json }: GlobalOptions,
): number {
  if (json) printJson(page);
  else if (page.items.length === 0) say(empty);
  else print(formatTable(page.items, columns));
  if (page.next !== null && !json) say("there are more; raise --limit");
  return 0;
}

export function printResult(result: unknown, words: string, { json }: GlobalOptions): number {
  if (json) printJson(result);
  else print(words);
  return 0;
}

export function shortTime(time: string | null): string | undefined {
  return time?.replace(/\.\d+Z$/, "Z");
}
