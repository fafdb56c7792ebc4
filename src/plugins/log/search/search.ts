import { setImmediate as nextTurn } from "node:timers/promises";
import type { LogMatch, LogSearch } from "../../../contracts/log.ts";
import { CHUNK_BYTES, NEWLINE } from "../chunk/chunk.ts";
import type { Store } from "../store/store.ts";
import { Candidates } from "./candidates.ts";
import { load, matchesIn, sureEnd } from "./matches.ts";
import { LAST, newestFirst, pageAt, positionAt, positionOf } from "./position.ts";
import { fold, rowsFor } from "./signature.ts";

// Work is counted in bytes of text, or in what takes as long as reading that many.
const WORK_PER_ANSWER = 192 * CHUNK_BYTES;
const WORK_PER_TURN = 16 * CHUNK_BYTES;
const WORK_PER_SEGMENT = 16 * 1024;
const WORK_PER_CANDIDATE = 512;

/** Does a bounded amount of work, and says where to go on if that was not enough. */
export async function search(store: Store, query: LogSearch): Promise<{ items: LogMatch[]; next?: string }> {
  const { jobs, limit, page } = query;
  const [from, to] = [wholeTime(query.from ?? -LAST), wholeTime(query.to ?? LAST)];
  const resumed = page === undefined ? undefined : positionOf(page);
  const first = resumed && resumed.at < to ? resumed : positionAt(to - 1);
  if (!(limit >= 1)) throw new RangeError("the limit of a search must be at least 1");
  const needle = fold(Buffer.from(query.text));
  if (needle.includes(NEWLINE)) return { items: [] };

  const rows = rowsFor(sureEnd(needle));
  const candidates = new Candidates(store, { rows, jobs, from, first });
  await candidates.survey();
  const items: LogMatch[] = [];
  for (let work = 0, portion = CHUNK_BYTES; ; await nextTurn()) {
    const some = candidates.take(portion);
    const { horizon } = candidates;
    // Even then it goes on until it is beyond its own start, or the pages would never end.
    const isSpent = work >= WORK_PER_ANSWER;
    if (some[0]) {
      if (isSpent && newestFirst(some[0], first) > 0 && portion > CHUNK_BYTES)
        return { items, next: pageAt({ ...some[0], line: LAST }) };
      for (const loaded of await load(store, some, needle)) {
        const below = newestFirst(loaded.candidate, first) === 0 ? first.line : LAST;
        for await (const match of matchesIn(store, loaded, { needle, from, to })) {
          if (match.line >= below) continue;
          if (items.length >= limit)
            return { items, next: pageAt({ ...loaded.candidate, line: match.line + 1 }) };
          items.push(match);
        }
      }
      work += some.reduce((sum, { weight }) => sum + weight, 0);
      portion = Math.min(portion * 2, WORK_PER_TURN);
    } else if (horizon === undefined) return { items };
    else if (isSpent && horizon < first.at) return { items, next: pageAt(positionAt(horizon)) };
    else {
      const { segments, chunks } = await candidates.openMore();
      work += segments * WORK_PER_SEGMENT + chunks * WORK_PER_CANDIDATE;
    }
  }
}

function wholeTime(time: number): number {
  if (Number.isNaN(time)) throw new RangeError("the bounds of a search must be times in epoch milliseconds");
  return Math.min(Math.max(Math.ceil(time), -LAST), LAST);
}
