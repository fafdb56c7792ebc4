import type { Closable } from "./closable.ts";
import type { LogBatch, LogEntry } from "./log-entry.ts";

export interface LogKey {
  job: string;
  run: string;
  attempt: string;
}

export interface LogSearch {
  /** Found anywhere within a line. It is text, not a pattern. */
  text: string;
  jobs?: string[];
  /** Epoch milliseconds. */
  from?: number;
  to?: number;
  limit: number;
  page?: string;
}

export interface LogMatch extends LogKey {
  line: number;
  text: string;
}

/** Stores, streams and searches logs. Secrets are masked before they get here. */
export interface Log extends Closable {
  /**
   * A batch and its cursor are stored together or not at all, and outlast a restart once this resolves.
   * Entries after the last cursor are not shown yet.
   */
  append(key: LogKey, batch: LogBatch): Promise<void>;
  /** Forgets what was appended after the last cursor, and gives that cursor to carry on from. */
  resume(key: LogKey): Promise<string | undefined>;
  /** No more will be appended: shows the rest, and ends whoever follows. May be repeated. */
  finish(key: LogKey): Promise<void>;
  /** A slow reader holds up no writer and no other reader. `position` goes into `after` to resume. */
  read(
    key: LogKey,
    options?: { after?: string; follow?: boolean; signal?: AbortSignal },
  ): AsyncIterable<{ entries: LogEntry[]; position: string }>;
  /** Newest first. */
  search(query: LogSearch): Promise<{ items: LogMatch[]; next?: string }>;
  /** May be repeated. */
  remove(run: string): Promise<void>;
}
