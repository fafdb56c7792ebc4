// Finds the journal's tokens in the output.
/** @import { LogEntry } from "ebbtide/plugin" */
/** @import { Mark } from "./journal.js" */

const SEPARATOR = "\x1e";

/**
 * @param {Buffer} bytes
 * @param {Mark[]} due The marks not yet passed, read after the bytes so that none of their tokens is unknown.
 * @returns {{ entries: LogEntry[], passed: number, rest: Buffer }} `rest` may be the start of a token.
 */
export function splitAtMarks(bytes, due) {
  /** @type {LogEntry[]} */
  const entries = [];
  let passed = 0;
  let from = 0;
  const outputUpTo = (/** @type {number} */ end) => {
    if (end > from) entries.push({ type: "output", data: bytes.subarray(from, end) });
  };
  for (const [index, { token }] of due.entries()) {
    const at = bytes.indexOf(SEPARATOR + token, from);
    if (at < 0) continue;
    outputUpTo(at);
    // Marks whose tokens fell into a gap come out with the next one that is found.
    entries.push(...due.slice(passed, index + 1).flatMap(({ entry }) => entry ?? []));
    passed = index + 1;
    from = at + SEPARATOR.length + token.length;
  }
  const last = bytes.lastIndexOf(SEPARATOR);
  const tail = last < from ? undefined : bytes.toString("latin1", last + 1);
  const isCut = tail !== undefined && due.slice(passed).some(({ token }) => token.startsWith(tail));
  const end = isCut ? last : bytes.length;
  outputUpTo(end);
  return { entries, passed, rest: bytes.subarray(end) };
}
