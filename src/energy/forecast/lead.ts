import { clamp } from "../model/statistics.ts";
import { Average } from "./average.ts";
import { Blend } from "./blend.ts";

const MISSES = 0.05;

interface Issued {
  step: number;
  changes: Float64Array;
  latest: number;
  pattern: number;
  value: number;
  upper: number;
}

/** Learns to forecast one number of steps ahead, and keeps the score of what it said. */
export class Lead {
  readonly steps: number;
  readonly patternError: Average;
  readonly latestError: Average;
  readonly error: Average;
  readonly covered: Average;
  readonly blend: Blend;
  readonly #recentError = new Average(12);
  readonly #issued: Issued[];
  #width = 2.5;

  constructor(steps: number, guesses: number, stepsPerDay: number) {
    const span = Math.max(100, stepsPerDay);
    this.steps = steps;
    this.patternError = new Average(span);
    this.latestError = new Average(span);
    this.error = new Average(span);
    this.covered = new Average(span);
    this.blend = new Blend(guesses, 7 * span);
    this.#issued = Array.from({ length: steps }, () => ({
      step: Number.NaN,
      changes: new Float64Array(guesses),
      latest: 0,
      pattern: 0,
      value: 0,
      upper: 0,
    }));
  }

  get followsPattern(): boolean {
    return this.patternError.value < this.latestError.value;
  }

  get margin(): number {
    return (this.#width * (this.#recentError.value + this.error.value)) / 2;
  }

  issue(step: number, changes: Float64Array, latest: number, floor: number): void {
    const issued = this.#issued[step % this.steps];
    if (!issued) return;
    issued.step = step;
    issued.changes.set(changes);
    issued.latest = latest;
    issued.pattern = Math.max(floor, latest + this.blend.of(changes));
    issued.value = this.followsPattern ? issued.pattern : latest;
    issued.upper = issued.value + this.margin;
  }

  settle(step: number, actual: number): void {
    const issued = this.#issued[step % this.steps];
    if (issued?.step !== step) return;
    const { changes, latest, pattern, value, upper } = issued;
    this.patternError.add(Math.abs(actual - pattern));
    this.latestError.add(Math.abs(actual - latest));
    this.error.add(Math.abs(actual - value));
    this.#recentError.add(Math.abs(actual - value));
    this.covered.add(Number(actual <= upper));
    this.#width = clamp(this.#width * Math.exp(0.05 * (Number(actual > upper) - MISSES)), 0.1, 30);
    const off = Math.max(Math.abs(actual - pattern), this.patternError.value / 2);
    if (off > 1e-200) this.blend.learn(changes, actual - latest, 1 / off);
  }
}
