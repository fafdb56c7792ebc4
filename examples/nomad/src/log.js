// Follows the task's standard output, which Nomad keeps in numbered files and rotates.
/** @import { LogBatch, LogEntry } from "ebbtide/plugin" */
/** @import { Api } from "./api.js" */
/** @import { Ref } from "./control.js" */
/** @import { Mark } from "./journal.js" */
import { Failure } from "./failure.js";
import { isNodeFailure, listFiles, readFile } from "./files.js";
import { TASK } from "./job.js";
import { readJournal } from "./journal.js";
import { splitAtMarks } from "./marks.js";
import { isOver, observe } from "./observation.js";
import { pause, rideOut } from "./polling.js";

/**
 * @typedef {{ file: number, offset: number }} Position
 * @typedef {{ bytes: Buffer, next: Position, skipped: boolean }} Chunk
 */

const FOLDER = "alloc/logs";
const STEM = `${TASK}.stdout.`;
const MOST_BYTES = 2 ** 20;
const END = "end";

/**
 * A cursor is "file:offset:marks passed", or "end".
 * @param {Api} api
 * @param {Ref} ref
 * @param {{ cursor?: string, signal?: AbortSignal }} options
 * @returns {AsyncGenerator<LogBatch>}
 */
export async function* followLog(api, ref, { cursor = "0:0:0", signal }) {
  if (cursor === END) return;
  if (!/^\d+:\d+:\d+$/.test(cursor)) throw new Failure("rejected", `"${cursor}" is no cursor of this log`);
  let [file = 0, offset = 0, passed = 0] = cursor.split(":").map(Number);
  /** @type {Buffer} */
  let rest = Buffer.alloc(0);
  for (;;) {
    const { chunk, journal, exhausted } = await rideOut(() => poll(api, ref, { file, offset }), signal);
    const due = journal.slice(passed);
    if (exhausted) {
      yield { entries: exhausted === "neverRan" ? [] : cutShort(due), cursor: END };
      return;
    }
    if (!chunk) {
      await pause(signal);
      continue;
    }
    const split = splitAtMarks(Buffer.concat([chunk.skipped ? Buffer.alloc(0) : rest, chunk.bytes]), due);
    if (chunk.skipped) split.entries.unshift({ type: "gap", reason: "Nomad has rotated older output away" });
    ({ file, offset } = chunk.next);
    rest = split.rest;
    passed += split.passed;
    if (journal[passed - 1]?.result) {
      yield { entries: split.entries, cursor: END };
      return;
    }
    yield { entries: split.entries, cursor: rest.length === 0 ? `${file}:${offset}:${passed}` : undefined };
  }
}

/**
 * @param {Mark[]} due
 * @returns {LogEntry[]}
 */
function cutShort(due) {
  const reason = "the allocation or its files went before the end of the log was read";
  return [{ type: "gap", reason }, ...due.flatMap(({ entry }) => entry ?? [])];
}

/**
 * The state is read first: if the allocation was over by then, an empty read means that nothing more comes.
 * @param {Api} api
 * @param {Ref} ref
 * @param {Position} position
 * @returns {Promise<{ chunk?: Chunk, journal: Mark[], exhausted?: "neverRan" | "cutShort" }>}
 */
async function poll(api, ref, position) {
  const { state, allocation } = await observe(api, ref);
  if (!allocation) {
    if (state.phase !== "ended") return { journal: [] };
    const { outcome } = state.result;
    const mayHaveRun = outcome.type === "lost" && !outcome.neverStarted;
    return { journal: [], exhausted: mayHaveRun ? "cutShort" : "neverRan" };
  }
  try {
    const chunk = await readChunk(api, allocation.ID, position);
    if (!chunk && !isOver(allocation)) return { journal: [] };
    const journal = await readJournal(api, allocation.ID);
    return chunk ? { chunk, journal } : { journal, exhausted: "cutShort" };
  } catch (error) {
    if (isNodeFailure(error) && isOver(allocation)) return { journal: [], exhausted: "cutShort" };
    throw error;
  }
}

/**
 * @param {Api} api
 * @param {string} allocation
 * @param {Position} from
 * @returns {Promise<Chunk | undefined>}
 */
async function readChunk(api, allocation, from) {
  const files = (await listFiles(api, allocation, FOLDER))
    .filter(({ Name }) => Name.startsWith(STEM))
    .map(({ Name, Size }) => ({ file: Number(Name.slice(STEM.length)), size: Size }))
    .sort((a, b) => a.file - b.file);
  const unread = files.find(
    ({ file, size }) => file >= from.file && size > (file > from.file ? 0 : from.offset),
  );
  if (!unread) return undefined;
  const { file, size } = unread;
  const offset = file === from.file ? from.offset : 0;
  const limit = Math.min(size - offset, MOST_BYTES);
  const bytes = await readFile(api, allocation, { path: `${FOLDER}/${STEM}${file}`, offset, limit });
  return {
    bytes,
    next: { file, offset: offset + limit },
    skipped: !files.some((kept) => kept.file === from.file),
  };
}
