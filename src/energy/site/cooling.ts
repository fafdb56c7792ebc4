import type { Sql } from "../../store/store.ts";
import { LEAST_WINDOWS } from "../curves/learning.ts";
import { median, type Point, risingKnots, valueAt } from "../curves/rising.ts";
import type { Entries } from "../history/entries.ts";
import type { Learned } from "../history/learned.ts";
import { latestRows } from "../history/series.ts";
import { HIGHEST_PUE, type LearnedPueSpec } from "../settings/sections.ts";
import type { Span } from "../trace.ts";
import type { Rate } from "./rate.ts";

const BIN_CELSIUS = 2;
/** Old rows are coarse, so these reach back over the seasons. */
const MOST_ROWS = 25_000;

/** A stored format. `knots` go from the outdoor temperature to the PUE. */
export interface LearnedPue {
  knots: Point[];
  usual: number;
  windows: number;
}

/** A PUE that is learned from a facility's meter, and never falls as the weather gets warmer. */
export class Cooling {
  readonly spec: LearnedPueSpec;
  readonly #temperature: Rate | undefined;
  readonly #learned: Learned<LearnedPue>;

  constructor(spec: LearnedPueSpec, temperature: Rate | undefined, learned: Learned<LearnedPue>) {
    this.spec = spec;
    this.#temperature = temperature;
    this.#learned = learned;
  }

  get model(): LearnedPue | undefined {
    return this.#learned.get("", this.spec.meter)?.model;
  }

  at(time: number): number {
    const [model, celsius] = [this.model, this.#temperature?.at(time)];
    if (!model) return this.spec.initial;
    return celsius === undefined || model.knots.length === 0 ? model.usual : valueAt(model.knots, celsius);
  }

  /** Gives why this window teaches nothing, if it does not. */
  record(
    span: Span,
    watts: number | undefined,
    itWatts: number | undefined,
    entries: Entries,
  ): string | undefined {
    const pue = (watts ?? NaN) / (itWatts ?? NaN);
    const isPlausible = pue >= 1 && pue <= HIGHEST_PUE;
    const cause = Number.isNaN(pue)
      ? `the draw of the ${watts === undefined ? "facility" : "computers"} is not known`
      : `the facility draws ${pue.toFixed(2)} times what its computers do; if it holds others, set pue.itMeter`;
    entries.record({ kind: "facility", environment: "", name: this.spec.meter }, span, {
      watts,
      quality: watts === undefined ? undefined : 0,
      celsius: this.#temperature?.at(span.from),
      ...(isPlausible ? { pue } : { cause }),
    });
    return isPlausible ? undefined : cause;
  }

  async learn(sql: Sql): Promise<LearnedPue | undefined> {
    const rows = await latestRows(
      sql,
      { kind: "facility", environment: "", name: this.spec.meter },
      ["pue"],
      MOST_ROWS,
    );
    if (rows.length < LEAST_WINDOWS) return undefined;
    const points = rows.flatMap(({ celsius, pue }) => (celsius === null ? [] : { x: celsius, y: pue }));
    return {
      knots: points.length < LEAST_WINDOWS ? [] : risingKnots(points, BIN_CELSIUS),
      usual: median(rows.map(({ pue }) => pue)),
      windows: rows.length,
    };
  }
}
