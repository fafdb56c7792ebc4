import type { LogPage } from "../../../contracts/log.ts";
import type { LogEntry } from "../../../contracts/log-entry.ts";

export const NEWLINE = 0x0a;
export const CHUNK_BYTES = 64 * 1024;
/** Search gives a line up to this long whole, wherever chunks cut it. */
export const LEAD_BYTES = 2048;

/** What one has to know of everything before a point in a log, to read on from there. */
interface Place {
  start: number;
  line: number;
  step?: number | undefined;
  /** The end of the line that is unfinished here. Empty at the start of a line. */
  lead: Uint8Array;
}

/** A stretch of one log that can be read and searched on its own. It holds no empty output. */
export interface Chunk extends Place {
  entries: LogEntry[];
  at: number;
}

const NOTHING = new Uint8Array();

export const FIRST_CHUNK: Chunk = { start: 0, line: 1, lead: NOTHING, entries: [], at: 0 };

/** How far an entry moves the offset. */
export function lengthOf(entry: LogEntry): number {
  return entry.type === "output" ? entry.data.length : 1;
}

export function stopOf({ start, entries }: Chunk): number {
  return entries.reduce((offset, entry) => offset + lengthOf(entry), start);
}

/** The room that an entry takes before it is deflated. */
export function bytesOf(entry: LogEntry): number {
  return entry.type === "output" ? entry.data.length : JSON.stringify(entry).length;
}

export function totalBytes(entries: LogEntry[]): number {
  return entries.reduce((sum, entry) => sum + bytesOf(entry), 0);
}

export function countNewlines(data: Uint8Array, from = 0, to = data.length): number {
  let count = 0;
  for (let index = from; index < to; index++) if (data[index] === NEWLINE) count++;
  return count;
}

/** The empty chunk that follows this one. */
export function chunkAfter(chunk: Chunk): Chunk {
  let { line, step, lead } = chunk;
  for (const entry of chunk.entries) {
    if (entry.type === "output") {
      const lineStart = entry.data.lastIndexOf(NEWLINE) + 1;
      line += countNewlines(entry.data, 0, lineStart);
      const unfinished = entry.data.subarray(lineStart).subarray(-LEAD_BYTES);
      lead = lineStart > 0 ? unfinished : Buffer.concat([lead, unfinished]).subarray(-LEAD_BYTES);
      continue;
    }
    if (lead.length > 0) line++;
    lead = NOTHING;
    if (entry.type === "stepStart") step = entry.step;
    if (entry.type === "stepEnd" && entry.step === step) step = undefined;
  }
  return { start: stopOf(chunk), line, step, lead, entries: [], at: chunk.at };
}

/** The part of a chunk before an offset. */
export function before(chunk: Chunk, offset: number): Chunk {
  return { ...chunk, entries: entriesBetween(chunk, chunk.start, offset) };
}

/** The part of a chunk between two offsets, as readers get it. */
export function pageOf(chunk: Chunk, from: number, to: number): LogPage {
  const { start, line, step, lead, at } = chunkAfter(before(chunk, from));
  const entries = entriesBetween(chunk, from, to);
  const endsLine = lead.length > 0 && entries[0]?.type !== "output";
  return {
    entries,
    offset: start,
    line: endsLine ? line + 1 : line,
    ...(step !== undefined && { step }),
    at,
  };
}

/** The lead and the output, with a newline wherever another entry ends a line. */
export function textOf({ lead, entries }: Chunk): Buffer {
  const parts = [lead];
  let midLine = lead.length > 0;
  for (const entry of entries) {
    if (entry.type === "output") parts.push(entry.data);
    else if (midLine) parts.push(Uint8Array.of(NEWLINE));
    midLine = entry.type === "output" && entry.data.at(-1) !== NEWLINE;
  }
  return Buffer.concat(parts);
}

function entriesBetween({ start, entries }: Chunk, from: number, to: number): LogEntry[] {
  const found: LogEntry[] = [];
  let offset = start;
  for (const entry of entries) {
    const first = Math.max(from - offset, 0);
    const last = Math.min(to - offset, lengthOf(entry));
    if (first < last)
      found.push(
        entry.type === "output" ? { type: "output", data: entry.data.subarray(first, last) } : entry,
      );
    offset += lengthOf(entry);
  }
  return found;
}
