import { Average } from "./average.ts";
import { Cycle } from "./cycle.ts";

const HOUR_MS = 3_600_000;
export const DAY_MS = 24 * HOUR_MS;
/** In steps: how long a departure from a pattern is averaged before it is carried forward. */
const SPANS = [1, 3, 12, 48];

interface View {
  usualAt(time: number): number;
  departures: Average[];
}

/** Simple forecasts, each of the form "what is usual then, plus how far from usual the load has been lately". */
export class Guesses {
  readonly count: number;
  readonly #cycles: Cycle[];
  readonly #views: View[];
  #latest = Number.NaN;
  #previous = Number.NaN;

  constructor(stepMs: number) {
    const hour = new Cycle(HOUR_MS, stepMs, 24);
    const day = new Cycle(DAY_MS, stepMs, 7);
    const week = new Cycle(7 * DAY_MS, stepMs, 3);
    const view = (spans: number[], usualAt: View["usualAt"]): View => ({
      usualAt,
      departures: spans.map((span) => new Average(span)),
    });
    this.#cycles = [hour, day, week];
    this.#views = [
      view(SPANS.slice(1), () => 0),
      view([1, 12], (time) => hour.at(time)),
      view(SPANS, (time) => day.at(time)),
      view(SPANS, (time) => day.at(time, HOUR_MS / 2)),
      view([1, 12], (time) => week.at(time, HOUR_MS / 4)),
    ];
    this.count = 1 + this.#views.reduce((sum, { departures }) => sum + departures.length, 0);
  }

  learn(time: number, value: number): void {
    for (const view of this.#views) {
      const usual = view.usualAt(time);
      if (!Number.isNaN(usual)) for (const departure of view.departures) departure.add(value - usual);
    }
    for (const cycle of this.#cycles) cycle.learn(time, value);
    this.#previous = this.#latest;
    this.#latest = value;
  }

  /** Writes each guess as a change from the latest value. One that knows nothing yet says "no change". */
  write(time: number, changes: Float64Array): void {
    let index = 0;
    changes[index++] = this.#previous - this.#latest || 0;
    for (const view of this.#views) {
      const usual = view.usualAt(time);
      for (const { value, count } of view.departures)
        changes[index++] = (count > 0 && usual + value - this.#latest) || 0;
    }
  }
}
