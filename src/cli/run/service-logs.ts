import type { LogBatch } from "../../contracts/log-entry.ts";

const TAIL = { bytes: 8192, lines: 20 };

/** The ends of the services' logs, to be shown if their attempt fails. */
export class ServiceTails {
  readonly #tails = new Map<string, Buffer>();

  append(log: string, { entries }: LogBatch): void {
    const output = entries.flatMap((entry) => (entry.type === "output" ? [entry.data] : []));
    const all = Buffer.concat([this.#tails.get(log) ?? Buffer.alloc(0), ...output]);
    this.#tails.set(log, all.subarray(-TAIL.bytes));
  }

  /** Gives its last lines, and forgets them. */
  take(log: string): string[] {
    const text = this.#tails.get(log)?.toString().trimEnd();
    this.#tails.delete(log);
    return text ? text.split(/\r?\n/).slice(-TAIL.lines) : [];
  }
}
