import type { Hold } from "./attempt.ts";

/** `step` counts from 0 in the attempt's steps. A step that does not run has no entries. */
export type LogEntry =
  /** Standard output and error as the steps wrote them: any bytes, cut anywhere. */
  | { type: "output"; data: Uint8Array }
  | { type: "stepStart"; step: number }
  | { type: "stepEnd"; step: number; exitCode: number }
  /** The attempt now waits for `release`. */
  | { type: "hold"; hold: Hold }
  | { type: "warning"; message: string }
  /** Output is, or may be, missing here. */
  | { type: "gap"; reason: string };

export interface LogBatch {
  entries: LogEntry[];
  /** Reading from here, in any process, gives exactly what follows these entries. Not every batch has one. */
  cursor?: string;
}
