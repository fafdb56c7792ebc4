import { setImmediate as nextTurn } from "node:timers/promises";
import type { LogKey, LogPage, LogReading } from "../../../contracts/log.ts";
import { before, type Chunk, pageOf, stopOf } from "../chunk/chunk.ts";
import { chunksFrom } from "../store/chunks.ts";
import { type Head, headOf, headsById } from "../store/heads.ts";
import type { Store } from "../store/store.ts";
import type { Followers } from "./followers.ts";

const CHUNKS_PER_TURN = 8;

/** Holds no connection and no transaction between pages. */
export async function* readPages(
  store: Store,
  followers: Followers,
  key: LogKey,
  { from = 0, step, follow = false, signal }: LogReading = {},
): AsyncGenerator<LogPage> {
  if (!Number.isSafeInteger(from) || from < 0) throw new RangeError(`${from} is not an offset in a log`);
  const following = follow ? followers.follow(key) : undefined;
  try {
    let offset = from;
    let known: number | undefined;
    for (;;) {
      signal?.throwIfAborted();
      const head = await headOf(store, key);
      const wasRemoved = known !== undefined && head?.id !== known;
      if (wasRemoved) return;
      known = head?.id;
      const span =
        step === undefined ? { start: 0, stop: undefined } : head?.steps.find((s) => s.step === step);
      if (head && span) {
        const stop = Math.min(head.shown, span.stop ?? head.shown);
        const start = Math.max(offset, span.start);
        for await (const chunk of shownChunks(store, head, start, stop)) {
          signal?.throwIfAborted();
          yield pageOf(chunk, start, stop);
          offset = stopOf(chunk);
        }
        if (stop === span.stop) return;
      }
      if (!following || head?.finished) return;
      await following.changed(signal);
    }
  } finally {
    following?.stop();
  }
}

/** The chunks that hold what lies between two offsets, the last one cut short. It ends early on removal. */
export async function* shownChunks(
  store: Store,
  head: Head,
  from: number,
  to: number,
): AsyncGenerator<Chunk, void> {
  let { tail, version } = head;
  // Many callers want only the first chunk.
  for (let offset = from, most = 1; offset < to; most = Math.min(most * 2, CHUNKS_PER_TURN)) {
    const chunks = offset >= tail.start ? [tail] : await chunksFrom(store, head.id, offset, most);
    const first = offset;
    for (const chunk of chunks) {
      if (offset >= to || chunk.start > offset || stopOf(chunk) <= offset) break;
      yield before(chunk, to);
      offset = stopOf(chunk);
    }
    if (offset > first) {
      if (offset < to) await nextTurn();
      continue;
    }
    // A `resume` has made the chunk the tail again, or the log is being removed.
    const fresh = (await headsById(store, [head.id])).get(head.id);
    if (!fresh) return;
    if (fresh.version === version)
      throw new Error(`the log of attempt ${head.key.attempt} is damaged at offset ${offset}`);
    ({ tail, version } = fresh);
  }
}
