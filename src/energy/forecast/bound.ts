import { clamp } from "../model/statistics.ts";
import { Recent, RecentQuantile } from "./recent.ts";
import { MOMENT } from "./spans.ts";

const MISSES = 0.05;
const PACE = 0.05;
const NARROWEST = 0.25;
const WIDEST = 30;

export interface Bounded {
  value: number;
  margin: number;
}

/**
 * How far above a forecast its 95% bound lies: a measure of doubt, times a width. Each miss widens that by as much as
 * nineteen hits narrow it, so misses settle at one in twenty however the errors are distributed.
 */
export class Bound {
  readonly #errorJustNow = new Recent(MOMENT);
  readonly #usualError: RecentQuantile;
  readonly #usualLevel: RecentQuantile;
  #width = 2;

  constructor(lately: number) {
    this.#usualError = new RecentQuantile(lately, 0.75);
    this.#usualLevel = new RecentQuantile(lately, 0.75);
  }

  /** `upside` is how far the guesses reach above the forecast, as they do where a rise is due but not certain. */
  marginOf(value: number, upside: number): number {
    const level = Math.abs(value);
    const usual = this.#usualError.value;
    const inProportion = level * Math.min(1, usual / this.#usualLevel.value || 0);
    const doubt = (this.#errorJustNow.mean + usual + inProportion + upside) / 3;
    const untried = Math.max(0, 1 - this.#errorJustNow.count / MOMENT);
    return Math.max(this.#width * doubt, untried * level);
  }

  learn({ value, margin }: Bounded, actual: number): void {
    const error = Math.abs(actual - value);
    this.#errorJustNow.add(error);
    this.#usualError.add(error);
    this.#usualLevel.add(Math.abs(actual));
    // A load that stands still, or had no doubt to widen, says nothing about the width.
    if (margin === 0 || (error === 0 && this.#errorJustNow.mean === 0)) return;
    const missed = Number(actual > value + margin);
    this.#width = clamp(this.#width * Math.exp(PACE * (missed - MISSES)), NARROWEST, WIDEST);
  }
}
