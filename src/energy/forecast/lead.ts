import { clamp } from "../model/statistics.ts";
import { Blend } from "./blend.ts";
import { Bound, type Bounded } from "./bound.ts";
import { Recent } from "./recent.ts";
import { MOMENT } from "./spans.ts";

/** In standard errors: luck gains this much one time in twenty. */
const SURE = 1.645;
/** Below this an error is rounding, and its inverse would overflow. */
const LEAST_ERROR = 1e-150;

/** What a forecast is made from. */
export interface Grounds {
  latest: number;
  /** The guesses, as changes from the latest value. */
  changes: Float64Array;
  floor: number;
}

interface Issued extends Bounded {
  step: number;
  latest: number;
  changes: Float64Array;
  pattern: number;
}

/** Learns to forecast one number of steps ahead. It is scored on each step before it learns from it. */
export class Lead {
  readonly steps: number;
  readonly error: Recent;
  readonly latestValueError: Recent;
  readonly covered: Recent;
  readonly #blend: Blend;
  readonly #bound: Bound;
  readonly #patternError = new Recent(MOMENT);
  readonly #gain: Recent;
  readonly #squaredGain: Recent;
  readonly #issued: Issued[];

  constructor(steps: number, guesses: number, lately: number) {
    this.steps = steps;
    this.error = new Recent(lately);
    this.latestValueError = new Recent(lately);
    this.covered = new Recent(lately);
    this.#blend = new Blend(guesses, 4 * lately);
    this.#bound = new Bound(lately);
    this.#gain = new Recent(3 * lately);
    this.#squaredGain = new Recent(3 * lately);
    this.#issued = Array.from({ length: steps }, () => ({
      step: Number.NaN,
      latest: 0,
      changes: new Float64Array(guesses),
      pattern: 0,
      value: 0,
      margin: 0,
    }));
  }

  /** The pattern must have beaten the latest value by more than luck would. */
  get followsPattern(): boolean {
    return this.#gain.mean > SURE * Math.sqrt(Math.abs(this.#squaredGain.mean) / this.#gain.length);
  }

  forecast({ latest, changes, floor }: Grounds): Bounded & { pattern: number } {
    const pattern = Math.max(floor, latest + this.#blend.of(changes));
    const value = this.followsPattern ? pattern : latest;
    let upside = 0;
    for (let index = 0; index < changes.length; index++)
      upside += Math.max(0, latest - value + (changes[index] ?? 0));
    return { pattern, value, margin: this.#bound.marginOf(value, upside / changes.length) };
  }

  /** Puts a forecast on record, to be settled when its step comes. */
  issue(step: number, grounds: Grounds): void {
    const issued = this.#issued[step % this.steps];
    if (!issued) return;
    ({ pattern: issued.pattern, value: issued.value, margin: issued.margin } = this.forecast(grounds));
    issued.step = step;
    issued.latest = grounds.latest;
    issued.changes.set(grounds.changes);
  }

  /** No step counts for more than `peak` in the choice of method, or one spike would make it for days. */
  settle(step: number, actual: number, peak: number): void {
    const issued = this.#issued[step % this.steps];
    if (issued?.step !== step) return;
    const { changes, latest, pattern, value, margin } = issued;
    const patternError = Math.abs(actual - pattern);
    const gain = clamp(Math.abs(actual - latest) - patternError, -peak, peak);
    this.error.add(Math.abs(actual - value));
    this.latestValueError.add(Math.abs(actual - latest));
    this.covered.add(Number(actual <= value + margin));
    this.#patternError.add(patternError);
    this.#gain.add(gain);
    this.#squaredGain.add(gain * gain);
    this.#bound.learn(issued, actual);
    // Weighing a square by the inverse of its error minimises the absolute error, which spikes sway far less.
    const error = Math.max(patternError, this.#patternError.mean);
    if (error > LEAST_ERROR) this.#blend.learn(changes, actual - latest, 1 / error);
  }
}
