import type { AttemptResult, AttemptSpec, AttemptState, Hold } from "./attempt.ts";
import type { Closable } from "./closable.ts";
import type { Footprint } from "./demand.ts";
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
  /** What such an attempt would ask of a node, so that one can be started in time. It makes and asks nothing. */
  footprint?(spec: AttemptSpec): Promise<Footprint>;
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
  /**
   * Follows the log to its end, in bounded memory. What cannot be read is marked as a gap. A `service` has a log of
   * its own, of output and gaps only, which can be read while it starts, and ends soon after the attempt does.
   */
  logs(options?: { cursor?: string; service?: string; signal?: AbortSignal }): AsyncIterable<LogBatch>;
  /** What is known so far. Totals come when the attempt has ended. */
  metrics(): Promise<Usage>;
  /** Ends a hold that the log has announced. */
  release(hold: Hold): Promise<void>;
  /**
   * With the feature `files`, during a hold: unpacks a tar archive, in bounded memory, and resolves once all of it
   * is in place. Modes, times, links, empty folders and UTF-8 names are kept, and the steps' user owns the files.
   * What is there already is replaced, so a call that was cut off can be repeated. The core has checked that no
   * entry leads out of the directory. If `archive` throws, so does the call, with that error.
   */
  putFiles?(archive: AsyncIterable<Uint8Array>, options?: TransferOptions): Promise<void>;
  /**
   * With the feature `files`, during a hold: gives a tar archive of these paths, with all that is below them, in
   * bounded memory. Paths are relative, without `..`, and `*`, `?` and `[...]` match as in a shell. Entries are
   * named from the directory, and a link is stored as a link. A path that matches nothing is left out, and if none
   * matches there may be no bytes at all. The core trusts nothing in the archive, and drops what it did not ask for.
   */
  getFiles?(paths: string[], options?: TransferOptions): AsyncIterable<Uint8Array>;
  /** Asks the attempt to end: SIGTERM, then SIGKILL after the grace period. After it, `start` does nothing. */
  stop(): Promise<void>;
  /** Removes the attempt and its log, ending whatever still runs. */
  destroy(): Promise<void>;
}

/**
 * A transfer that was cut off fails as `unreachable`. One that cannot work fails as `rejected` and names the cause,
 * such as a full disk, a missing right or an attempt that has ended.
 */
export interface TransferOptions {
  /** Absolute, or relative to the scratch directory, which is the default. `putFiles` creates it. */
  directory?: string;
  signal?: AbortSignal;
}

/** What a runner may offer beyond the rest. The core refuses a job that needs one where it is not offered. */
export type RunnerFeature = "files" | "services";

export interface Finding {
  /** An error stops every job; a warning stops only those that need the feature. */
  level: "ok" | "warning" | "error";
  message: string;
  remedy?: string;
}
