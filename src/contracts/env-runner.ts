import type { AttemptResult, AttemptSpec, AttemptState, Hold } from "./attempt.ts";
import type { Closable } from "./closable.ts";
import type { Json } from "./json.ts";
import type { LogBatch } from "./log-entry.ts";
import type { Usage } from "./usage.ts";

/**
 * Runs attempts. Every call may be repeated. A call that fails throws an `EnvironmentError`, and the core
 * decides when to try again; `wait` and `logs` alone ride out failures themselves.
 */
export interface EnvRunner extends Closable {
  /**
   * Sets an attempt up but holds it back: nothing runs before `start`. The core stores the handle's `ref` in
   * between, which is what keeps an attempt from running twice. Repeated with one id, it gives the same attempt.
   */
  create(spec: AttemptSpec): Promise<AttemptHandle>;
  /** Finds an attempt again, in any process. One that is gone ends as lost and is never made anew. */
  attach(ref: Json): Promise<AttemptHandle>;
  /** The installation's attempts that are not destroyed, so that unrecorded ones can be swept. */
  list(): Promise<{ id: string; ref: Json }[]>;
  /** Checks the connection and the rights, and changes nothing. A failed check is a finding, not a throw. */
  diagnose(): Promise<Finding[]>;
}

export interface AttemptHandle {
  /** Names this attempt and no later one of the same id. It holds no secret. */
  readonly ref: Json;
  /** Lets the attempt begin. However often it is called, the work runs at most once. */
  start(): Promise<void>;
  state(): Promise<AttemptState>;
  /** Resolves when the attempt has ended. `onChange` gets the states on the way, and may miss short ones. */
  wait(options?: { signal?: AbortSignal; onChange?: (state: AttemptState) => void }): Promise<AttemptResult>;
  /** Follows the log to its end, in bounded memory. What cannot be read is marked as a gap. */
  logs(options?: { cursor?: string; service?: string; signal?: AbortSignal }): AsyncIterable<LogBatch>;
  /** What is known so far. Totals come when the attempt has ended. */
  metrics(): Promise<Usage>;
  /** Ends a hold that the log has announced. */
  release(hold: Hold): Promise<void>;
  /** Asks the attempt to end: SIGTERM, then SIGKILL after the grace period. After it, `start` does nothing. */
  stop(): Promise<void>;
  /** Removes the attempt and its log, ending whatever still runs. */
  destroy(): Promise<void>;
}

export interface Finding {
  /** An error stops every job; a warning stops only those that need the feature. */
  level: "ok" | "warning" | "error";
  message: string;
  remedy?: string;
}
