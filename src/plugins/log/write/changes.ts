// What `resume`, `append` and `finish` make of a head. Nothing here writes.
import type { LogBatch, LogEntry } from "../../../contracts/log-entry.ts";
import {
  before,
  bytesOf,
  CHUNK_BYTES,
  type Chunk,
  chunkAfter,
  lengthOf,
  stopOf,
  totalBytes,
} from "../chunk/chunk.ts";
import { chunksBeyond, chunksFrom } from "../store/chunks.ts";
import type { Head, StepSpan } from "../store/heads.ts";
import type { Store } from "../store/store.ts";

// Each append writes the tail again, so it is kept small.
const TAIL_BYTES = 8 * 1024;
const CHUNK_SPAN_MS = 60_000;

export interface Change {
  head: Head;
  /** The chunks that are complete now. */
  full?: Chunk[];
  forgotten?: { id: number; stored_bytes: number }[];
}

/** Cuts the log back to what is shown. The chunk that this falls in becomes the tail again. */
export async function resumed(store: Store, head: Head, writer: string): Promise<Change> {
  const { id, shown } = head;
  const isInTail = shown >= head.tail.start;
  // It is missing only where the log has changed meanwhile, and then this change is not saved.
  const [last = head.tail] = isInTail ? [] : await chunksFrom(store, id, shown, 1);
  const steps = head.steps
    .filter(({ start }) => start < shown)
    .map(({ stop, ...span }) => (stop === undefined || stop > shown ? span : { ...span, stop }));
  return {
    head: { ...head, writer, steps, outputBytes: head.shownOutputBytes, tail: before(last, shown) },
    forgotten: isInTail ? [] : await chunksBeyond(store, id, shown),
  };
}

/** A time that is `exact` comes from a restore. It may be early already, so it is made no earlier. */
export function appended(head: Head, batch: LogBatch, at: number, exact: boolean): Change {
  const full: Chunk[] = [];
  let tail = { ...head.tail, entries: [...head.tail.entries] };
  let bytes = totalBytes(tail.entries);
  const closeTail = (): void => {
    full.push(tail);
    tail = chunkAfter(tail);
    bytes = 0;
  };
  const add = (entry: LogEntry): void => {
    if (bytes === 0) tail.at = at;
    tail.entries.push(entry);
    bytes += bytesOf(entry);
    if (bytes >= CHUNK_BYTES) closeTail();
  };

  const age = at - tail.at;
  const isStale = exact ? age !== 0 : age < 0 || age >= CHUNK_SPAN_MS;
  if (bytes >= CHUNK_BYTES || (bytes > 0 && isStale)) closeTail();
  let { outputBytes } = head;
  for (const entry of batch.entries) {
    if (entry.type !== "output") {
      add(entry);
      continue;
    }
    outputBytes += entry.data.length;
    for (let rest = entry.data; rest.length > 0; ) {
      const data = rest.subarray(0, CHUNK_BYTES - bytes);
      rest = rest.subarray(data.length);
      add({ type: "output", data });
    }
  }
  if (bytes >= TAIL_BYTES) closeTail();

  const next = { ...head, tail, outputBytes, steps: stepsAfter(head, batch.entries) };
  return { head: batch.cursor === undefined ? next : { ...allShown(next), cursor: batch.cursor }, full };
}

export function finished(head: Head): Change {
  return {
    head: { ...allShown(head), finished: true, tail: chunkAfter(head.tail) },
    full: head.tail.entries.length > 0 ? [head.tail] : [],
  };
}

function allShown(head: Head): Head {
  return { ...head, shown: stopOf(head.tail), shownOutputBytes: head.outputBytes };
}

function stepsAfter(head: Head, entries: LogEntry[]): StepSpan[] {
  const steps = head.steps.map((span) => ({ ...span }));
  let offset = stopOf(head.tail);
  for (const entry of entries) {
    if (entry.type === "stepStart" || entry.type === "stepEnd") {
      const span = steps.find(({ step }) => step === entry.step);
      if (entry.type === "stepStart" && !span) steps.push({ step: entry.step, start: offset });
      if (entry.type === "stepEnd" && span) span.stop ??= offset + 1;
    }
    offset += lengthOf(entry);
  }
  return steps;
}
