import { createHash } from "node:crypto";

/** A chunk's rank among results. It stays the same when a tail is sealed, and when a chunk is indexed. */
export interface Rank {
  at: number;
  log: number;
  start: number;
}

/** A search goes on with this chunk's lines before `line`, and then with all older chunks. */
export interface Position extends Rank {
  line: number;
}

export const LAST = Number.MAX_SAFE_INTEGER;

export function newestFirst(a: Rank, b: Rank): number {
  return b.at - a.at || b.log - a.log || b.start - a.start;
}

/** The position before everything at this time or earlier. */
export function positionAt(at: number): Position {
  return { at, log: LAST, start: LAST, line: LAST };
}

export function pageAt({ at, log, start, line }: Position): string {
  const numbers = [at, log, start, line].map((number) => number.toString(36)).join("_");
  return `${numbers}_${createHash("sha256").update(numbers).digest("hex").slice(0, 8)}`;
}

export function positionOf(page: string): Position {
  const [at = 0, log = 0, start = 0, line = 0] = page.split("_", 4).map((part) => Number.parseInt(part, 36));
  const position = { at, log, start, line };
  if (Object.values(position).every(Number.isSafeInteger) && pageAt(position) === page) return position;
  throw new RangeError("the page is not one that a search gave");
}
