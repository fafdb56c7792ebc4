import type { LogMatch } from "../../../contracts/log.ts";
import { before, type Chunk, LEAD_BYTES, NEWLINE, stopOf, textOf } from "../chunk/chunk.ts";
import { shownChunks } from "../read/pages.ts";
import { chunksById, standingChunks } from "../store/chunks.ts";
import { type Head, headsById } from "../store/heads.ts";
import type { Store } from "../store/store.ts";
import type { Candidate } from "./candidates.ts";
import { continuation, linesWith } from "./lines.ts";
import { fold } from "./signature.ts";

export interface Wanted {
  /** Folded. */
  needle: Buffer;
  from: number;
  to: number;
}

interface Loaded {
  candidate: Candidate;
  head: Head;
  chunk: Chunk;
}

/** What readers see of each candidate. Most that cannot hold the needle are left out. */
export async function load(store: Store, candidates: Candidate[], needle: Buffer): Promise<Loaded[]> {
  const chunks = await chunksById(store, idsOf(candidates));
  const likely = candidates.filter(({ id }) => {
    const chunk = id === null ? undefined : chunks.get(id);
    return !chunk || fold(textOf(chunk)).includes(sureEnd(needle));
  });
  if (likely.length === 0) return [];
  const heads = await headsById(store, [...new Set(likely.map(({ log }) => log))]);
  // A chunk that `resume` deleted before the heads were read must not count as shown.
  const standing = await standingChunks(store, idsOf(likely));
  const loaded: Loaded[] = [];
  for (const candidate of likely) {
    const { id, log, start } = candidate;
    const head = heads.get(log);
    if (!head) continue;
    const sealed = id !== null && standing.has(id) ? chunks.get(id) : undefined;
    const chunk = sealed
      ? before(sealed, head.shown)
      : (await shownChunks(store, head, start, head.shown).next()).value;
    if (chunk?.start === start && chunk.entries.length > 0) loaded.push({ candidate, head, chunk });
  }
  return loaded;
}

/** Only so much of a match is sure to lie within the chunk in which it ends, or in that chunk's lead. */
export function sureEnd(needle: Buffer): Buffer {
  return needle.subarray(-LEAD_BYTES);
}

/** Last first. A line that spans chunks is given once, by the last of them in which it is found. */
export async function* matchesIn(
  store: Store,
  { head, chunk }: Loaded,
  wanted: Wanted,
): AsyncGenerator<LogMatch> {
  const { needle } = wanted;
  const whole = needle.length > LEAD_BYTES ? await withLongLead(store, head, chunk, needle.length) : chunk;
  for (const { line, text, isOpen } of linesWith(whole, needle)) {
    if (!isOpen || !(await isFoundLater(store, head, whole, wanted)))
      yield { ...head.key, line, text, at: chunk.at };
  }
}

async function isFoundLater(store: Store, head: Head, chunk: Chunk, wanted: Wanted): Promise<boolean> {
  const { needle, from, to } = wanted;
  const leadBytes = Math.max(LEAD_BYTES, needle.length);
  let line = textOf(chunk);
  line = line.subarray(line.lastIndexOf(NEWLINE) + 1);
  for await (const later of shownChunks(store, head, stopOf(chunk), head.shown)) {
    const { text, isOpen } = continuation(later);
    line = Buffer.concat([line.subarray(-leadBytes), text]);
    if (text.length > 0 && later.at >= from && later.at < to && fold(line).includes(needle)) return true;
    if (!isOpen) break;
  }
  return false;
}

/** For a needle that could begin before the stored lead does. */
async function withLongLead(store: Store, head: Head, chunk: Chunk, bytes: number): Promise<Chunk> {
  if (chunk.lead.length < LEAD_BYTES) return chunk;
  let lead = Buffer.alloc(0);
  for await (const earlier of shownChunks(store, head, Math.max(chunk.start - bytes, 0), chunk.start)) {
    const text = textOf({ ...earlier, lead });
    lead = Buffer.from(text.subarray(text.lastIndexOf(NEWLINE) + 1).subarray(-bytes));
  }
  return { ...chunk, lead };
}

function idsOf(candidates: Candidate[]): number[] {
  return candidates.flatMap(({ id }) => id ?? []);
}
