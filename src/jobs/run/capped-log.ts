import type { Log, LogKey } from "../../contracts/log.ts";
import type { LogBatch, LogEntry } from "../../contracts/log-entry.ts";
import { formatBytes } from "../../formats/quantity.ts";

/** The log of one run. Past the cap it drops output, says so once in each attempt, and keeps the steps' marks. */
export class CappedLog {
  readonly #log: Log;
  readonly #capBytes: number;
  readonly #trouble: () => string | undefined;
  readonly #marked = new Set<string>();
  /** The attempts that may have stored something. */
  readonly #begun: Set<string>;
  #bytes = 0;
  #isCounted = false;

  constructor(log: Log, capBytes: number, begun: string[], trouble: () => string | undefined) {
    this.#begun = new Set(begun);
    this.#trouble = trouble;
    this.#log = log;
    this.#capBytes = capBytes;
  }

  async resume(key: LogKey): Promise<string | undefined> {
    const cursor = await this.#log.resume(key);
    // Resuming may have dropped output. A new attempt has none, and a count for each would be quadratic.
    if (!this.#isCounted || this.#begun.has(key.attempt)) this.#bytes = await this.#log.outputBytes(key.run);
    this.#isCounted = true;
    this.#begun.add(key.attempt);
    if (cursor !== undefined && this.#bytes >= this.#capBytes) this.#marked.add(key.attempt);
    else this.#marked.delete(key.attempt);
    return cursor;
  }

  async append(key: LogKey, { entries, cursor }: LogBatch): Promise<void> {
    const kept = entries.flatMap((entry) => this.#admit(key, entry));
    // The last of the disk is kept for the runs' states.
    const trouble = kept.some(({ type }) => type === "output") ? this.#trouble() : undefined;
    if (trouble !== undefined) throw new Error(trouble);
    // With nothing to store, the cursor can stay behind: what is read again is only dropped again.
    if (kept.length > 0 || entries.length === 0) await this.#log.append(key, { entries: kept, cursor });
  }

  async finish(key: LogKey): Promise<void> {
    await this.#log.finish(key);
  }

  #admit({ attempt }: LogKey, entry: LogEntry): LogEntry[] {
    const kept: LogEntry[] = [];
    if (entry.type !== "output") kept.push(entry);
    else if (this.#bytes < this.#capBytes) {
      const data = entry.data.subarray(0, this.#capBytes - this.#bytes);
      this.#bytes += data.length;
      kept.push({ type: "output", data });
    }
    if (this.#bytes < this.#capBytes || this.#marked.has(attempt)) return kept;
    this.#marked.add(attempt);
    const reason = `the run's log has reached its cap of ${formatBytes(this.#capBytes)} (retention.logPerRun); the rest is dropped`;
    return [...kept, { type: "gap", reason }];
  }
}
