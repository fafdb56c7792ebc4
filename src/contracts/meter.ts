import type { Closable } from "./closable.ts";

/**
 * Reads electric power. It keeps no schedule and judges no value: the core polls it, knows what it measures, and
 * rejects what cannot be true.
 */
export interface Meter extends Closable {
  /** How often to poll it where the configuration does not say, in milliseconds. Default: 15 s. */
  readonly everyMs?: number;
  /**
   * Asks the device afresh, and changes nothing on it. The core makes one call at a time, and aborts one that takes
   * too long. Where there is no value it throws an error that says why and holds no secret: it never makes up a zero,
   * and never gives an empty list. After a failure, the next call tries again.
   */
  read(signal: AbortSignal): Promise<MeterReading[]>;
  /** For a source that remembers: about one reading a step for each node, in order of time. `to` is not included. */
  history?(
    range: { from: number; to: number; stepMs: number },
    signal: AbortSignal,
  ): Promise<(MeterReading & { at: number })[]>;
}

/** It has `watts`, `wattHours` or both. Most meters give one reading a call; one for many nodes names each `node`. */
export interface MeterReading {
  watts?: number;
  /** A counter that rises, unless it wraps or is reset. It is used where there are no `watts`. */
  wattHours?: number;
  node?: string;
}
