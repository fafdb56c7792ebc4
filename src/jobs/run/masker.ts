import type { LogBatch, LogEntry } from "../../contracts/log-entry.ts";
import { secretForms } from "./secret-forms.ts";

const STARS = Buffer.from("***");

export function maskText(secrets: readonly string[], text: string): string {
  const masker = new Masker(secrets);
  const entries = [
    ...masker.mask({ entries: [{ type: "output", data: Buffer.from(text) }] }).entries,
    ...masker.flush(),
  ];
  return Buffer.concat(entries.flatMap((entry) => (entry.type === "output" ? [entry.data] : []))).toString();
}

/** Replaces secrets in a log. The result is the same wherever the log was cut into chunks. */
export class Masker {
  readonly #secrets: readonly string[];
  readonly #patterns: Buffer[];
  /** The end of the output so far, where it may be the start of a secret. */
  #held = Buffer.alloc(0);
  /** How many of the held bytes belong to a secret that began before them. */
  #heldMasked = 0;
  #afterStars = false;

  constructor(secrets: readonly string[]) {
    this.#secrets = secrets;
    this.#patterns = [...new Set(secrets.flatMap(secretForms))].map((form) => Buffer.from(form));
  }

  /** The cursor is left out while bytes are held back, since resuming from it would lose them. */
  mask(batch: LogBatch): LogBatch {
    if (this.#patterns.length === 0) return batch;
    const entries = batch.entries.flatMap((entry) =>
      entry.type === "output" ? this.#scan(entry.data, false) : [...this.flush(), this.#maskWords(entry)],
    );
    return { entries, cursor: this.#held.length === 0 ? batch.cursor : undefined };
  }

  flush(): LogEntry[] {
    const entries = this.#scan(new Uint8Array(), true);
    this.#afterStars = false;
    return entries;
  }

  #maskWords(entry: LogEntry): LogEntry {
    if (entry.type === "gap") return { ...entry, reason: maskText(this.#secrets, entry.reason) };
    return entry.type === "warning" ? { ...entry, message: maskText(this.#secrets, entry.message) } : entry;
  }

  #scan(chunk: Uint8Array, isLast: boolean): LogEntry[] {
    const data = Buffer.concat([this.#held, chunk]);
    const end = isLast ? data.length : this.#possibleStart(data);
    const pieces: Buffer[] = [];
    let done = 0;
    const keepUpTo = (to: number): void => {
      if (to <= done) return;
      pieces.push(data.subarray(done, to));
      this.#afterStars = false;
    };
    for (const [from, to] of this.#matches(data, end)) {
      keepUpTo(from);
      if (!this.#afterStars) pieces.push(STARS);
      this.#afterStars = true;
      done = Math.max(done, to);
    }
    keepUpTo(end);
    this.#held = Buffer.from(data.subarray(end));
    this.#heldMasked = Math.max(0, done - end);
    const masked = pieces.length > 1 ? Buffer.concat(pieces) : pieces[0];
    return masked ? [{ type: "output", data: masked }] : [];
  }

  /** The ranges of the secrets that begin before `end`, in order. They may overlap. */
  #matches(data: Buffer, end: number): [number, number][] {
    const ranges: [number, number][] = this.#heldMasked > 0 ? [[0, this.#heldMasked]] : [];
    for (const pattern of this.#patterns) {
      for (let at = data.indexOf(pattern); at >= 0 && at < end; at = data.indexOf(pattern, at + 1)) {
        ranges.push([at, at + pattern.length]);
      }
    }
    return ranges.sort(([a], [b]) => a - b);
  }

  /** The first offset from which the data could still grow into a secret. */
  #possibleStart(data: Buffer): number {
    let first = data.length;
    for (const pattern of this.#patterns) {
      for (let at = Math.max(0, data.length - pattern.length + 1); at < first; at++) {
        if (data[at] === pattern[0] && pattern.compare(data, at, data.length, 0, data.length - at) === 0)
          first = at;
      }
    }
    return first;
  }
}
