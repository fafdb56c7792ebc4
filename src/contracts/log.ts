import type { Closable } from "./closable.ts";
import type { LogBatch, LogEntry } from "./log-entry.ts";

export interface LogKey {
  job: string;
  run: string;
  attempt: string;
}

/**
 * A stretch of one attempt's log. Where one page ends and the next begins is up to the plugin.
 * A line ends with a newline, or before any entry that is not output.
 */
export interface LogPage {
  entries: LogEntry[];
  /** How much of the log comes before: each byte of output counts one, and so does each other entry. */
  offset: number;
  /** The number, from 1, of the line that the page's first output begins or continues. */
  line: number;
  /** The step that had started and not ended before the page's first entry. */
  step?: number;
  /** When it was appended, in epoch milliseconds. It may be early by up to a minute. */
  at: number;
}

export interface LogReading {
  /** An offset. It may lie anywhere within an earlier page. */
  from?: number;
  /** Only from this step's start to its end, both included. */
  step?: number;
  /** Wait for more until the log is finished, also where nothing has been appended yet. */
  follow?: boolean;
  signal?: AbortSignal;
}

export interface LogSearch {
  /** Found anywhere within a line, whatever the case of the letters A to Z. It is text, not a pattern. */
  text: string;
  jobs?: string[];
  /** Bounds on a page's `at`; `to` is not included. */
  from?: number;
  to?: number;
  limit: number;
  /** The `next` of the answer before. */
  page?: string;
}

export interface LogMatch extends LogKey {
  line: number;
  /** The line; of a very long one, a part around the match. */
  text: string;
  at: number;
}

/** Stores, streams and searches logs. Secrets are masked before they get here. */
export interface Log extends Closable {
  /**
   * Forgets what was appended after the last cursor, and gives that cursor to carry on from. It comes before
   * any `append`, and again after one that failed. From then on, another instance's `append` to this log
   * rejects, which keeps a server that was frozen from repeating lines. It leaves a finished log as it is.
   */
  resume(key: LogKey): Promise<string | undefined>;
  /**
   * A batch and its cursor are stored together or not at all, and outlast a restart once this resolves.
   * Entries after the last cursor are not shown yet. A finished log ignores it. `at` is given by a restore.
   */
  append(key: LogKey, batch: LogBatch, at?: number): Promise<void>;
  /** No more will be appended: shows the rest, and ends whoever follows. May be repeated. */
  finish(key: LogKey): Promise<void>;
  /** In bounded memory. A slow reader holds up no writer and no other reader. An unknown log is empty. */
  read(key: LogKey, options?: LogReading): AsyncIterable<LogPage>;
  /**
   * Finds whatever `read` shows, newest first. An answer may hold fewer than `limit` and still have a `next`.
   * A `page` that it did not give is refused with a `RangeError`.
   */
  search(query: LogSearch): Promise<{ items: LogMatch[]; next?: string }>;
  /** The bytes of output in a run's logs, including any that are not shown yet. */
  outputBytes(run: string): Promise<number>;
  /** About how much room all logs take. It falls as soon as one is removed. */
  storedBytes(): Promise<number>;
  /** Removes the logs of all of a run's attempts. May be repeated. */
  remove(run: string): Promise<void>;
}
