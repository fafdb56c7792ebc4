import type { Hold } from "../../contracts/attempt.ts";
import type { LogEntry } from "../../contracts/log-entry.ts";

const LONGEST_MARK = 200;
const NEWLINE = 10;
const EMPTY = Buffer.alloc(0);

const WARNINGS = new Map([
  ["pipefail", "this shell has no pipefail, so a failure before a | goes unnoticed; use an image with bash"],
  ["cleanup", "the clean-up steps were stopped after the gracePeriod, and any later ones did not run"],
  ["leftovers", "processes that the steps left running were killed"],
  ["nosleep", "the image has no sleep, so the timeout is enforced late; add sleep to the image"],
]);

export type Parsed = LogEntry | { type: "begin" } | { type: "finish" };

/** Enough to carry on in another process. */
export interface MarkParserState {
  key?: string;
  /** The script repeats its mark for as long as a hold lasts. */
  hold?: Hold;
  /** The end of the last chunk, where it may be the start of a mark. */
  pending?: string;
}

/** Separates the script's marks from the steps' output, wherever in a line or a chunk they fall. */
export class MarkParser {
  readonly #prefix: Buffer;
  #key: string | undefined;
  #hold: Hold | undefined;
  #pending: Buffer;

  constructor(token: string, state: MarkParserState = {}) {
    this.#prefix = Buffer.from(`\x1eebbtide:${token}:`);
    this.#key = state.key;
    this.#hold = state.hold;
    this.#pending = Buffer.from(state.pending ?? "", "latin1");
  }

  get state(): MarkParserState {
    return { key: this.#key, hold: this.#hold, pending: this.#pending.toString("latin1") || undefined };
  }

  push(chunk: Buffer): Parsed[] {
    const data = this.#pending.length > 0 ? Buffer.concat([this.#pending, chunk]) : chunk;
    const parsed: Parsed[] = [];
    let emitted = 0;
    const emitUpTo = (end: number): void => {
      if (end > emitted) parsed.push({ type: "output", data: data.subarray(emitted, end) });
    };
    let keepFrom = this.#partialPrefixAt(data);
    for (let at = data.indexOf(this.#prefix); at >= 0; at = data.indexOf(this.#prefix, at + 1)) {
      const length = data.subarray(at, at + LONGEST_MARK).indexOf(NEWLINE);
      if (length < 0 && data.length - at < LONGEST_MARK) {
        keepFrom = at;
        break;
      }
      const mark =
        length < 0 ? undefined : this.#read(data.toString("latin1", at + this.#prefix.length, at + length));
      if (!mark) continue;
      emitUpTo(at);
      if (mark.type !== "hold" || mark.hold !== this.#hold) parsed.push(mark);
      if (mark.type === "hold") this.#hold = mark.hold;
      emitted = at + length + 1;
    }
    emitUpTo(keepFrom);
    this.#pending = Buffer.from(data.subarray(keepFrom));
    return parsed;
  }

  /** Gives up on what was held back, since nothing will complete it. */
  flush(): Parsed[] {
    const data = this.#pending;
    this.#pending = EMPTY;
    return data.length > 0 ? [{ type: "output", data }] : [];
  }

  #partialPrefixAt(data: Buffer): number {
    for (let at = Math.max(0, data.length - this.#prefix.length + 1); at < data.length; at++) {
      if (data[at] === this.#prefix[0] && this.#prefix.indexOf(data.subarray(at)) === 0) return at;
    }
    return data.length;
  }

  #read(line: string): Parsed | undefined {
    const [key = "", name, first = "", second] = line.split(" ");
    const mark = toMark(name, first, second);
    if (!mark || !/^[\da-f-]*$/.test(key)) return undefined;
    // The first mark is written before any step runs, so no step can choose the key.
    this.#key ??= key;
    return key === this.#key ? mark : undefined;
  }
}

function toMark(name: string | undefined, first: string, second: string | undefined): Parsed | undefined {
  if (name === "begin" || name === "finish") return { type: name };
  if (name === "start") return { type: "stepStart", step: Number(first) };
  if (name === "end") return { type: "stepEnd", step: Number(first), exitCode: Number(second) };
  if (name === "hold" && (first === "before" || first === "after")) return { type: "hold", hold: first };
  const message = name === "warn" ? WARNINGS.get(first) : undefined;
  return message === undefined ? undefined : { type: "warning", message };
}
