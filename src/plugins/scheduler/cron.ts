import { Cron, CronPattern } from "croner";
import type { Zone } from "../../time/zone.ts";

const SYNTAX = { mode: "5-part", sloppyRanges: true } as const;

/** A cron expression. The library matches wall times; what a change of the clocks means is decided here. */
export class CronRule {
  readonly #matcher: Cron;
  /** It keeps its rhythm in real time, so it has nothing to make up for when the clocks go forward. */
  readonly #everyHour: boolean;
  readonly #firesInRepeatedHour: boolean;

  /** Throws what is wrong with the expression. */
  constructor(expression: string) {
    const fields = expression.trim().split(/\s+/);
    if (/(^|[\s,])H\b/.test(expression)) throw new Error("H is not supported; choose a number");
    if (fields.length !== (expression.trim().startsWith("@") ? 1 : 5)) {
      throw new Error(
        `it has ${fields.length} fields; write five (minute hour day month weekday), or use \`every\` for seconds`,
      );
    }
    const pattern = fields.join(" ");
    this.#everyHour = new CronPattern(pattern, undefined, SYNTAX).hour.every(Boolean);
    this.#firesInRepeatedHour = this.#everyHour || pattern.startsWith("*");
    this.#matcher = new Cron(pattern, { ...SYNTAX, utcOffset: 0 });
  }

  next(zone: Zone, after: number): number | undefined {
    let best = Infinity;
    for (
      let wall = this.#wallAfter(zone.earliestWallAfter(after));
      wall !== undefined;
      wall = this.#wallAfter(wall)
    ) {
      const instants = this.#firingsOf(zone, wall);
      best = Math.min(best, ...instants.filter((instant) => instant > after));
      // Only a second showing of a wall time can be overtaken by a later wall time.
      if ((instants[0] ?? -Infinity) >= best) break;
    }
    return best === Infinity ? undefined : best;
  }

  #firingsOf(zone: Zone, wall: number): number[] {
    const instants = zone.instantsOf(wall);
    if (instants.length === 0) return this.#everyHour ? [] : [zone.jumpOver(wall)];
    return this.#firesInRepeatedHour ? instants : instants.slice(0, 1);
  }

  #wallAfter(wall: number): number | undefined {
    return this.#matcher.nextRun(new Date(wall))?.getTime();
  }
}
