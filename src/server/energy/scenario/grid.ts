// Stored rows, whose spans differ with their age, as columns of even steps.
import { setImmediate as nextTurn } from "node:timers/promises";
import { HOUR_MS } from "../../../energy/attribution/amounts.ts";
import { report } from "../../../energy/history/report.ts";
import { type HistoryFilter, type Place, placeOf, readHistory } from "../../../energy/history/series.ts";
import { overlapOf, type Span } from "../../../energy/trace.ts";
import type { Column } from "../../../simulation/scenario/writing.ts";
import type { Sql } from "../../../store/store.ts";
import { Zone } from "../../../time/zone.ts";

const BATCH = 2000;

export class Grid implements Span {
  readonly from: number;
  readonly to: number;
  readonly stepMs: number;
  readonly steps: number;

  constructor({ from, to }: Span, stepMs: number) {
    [this.from, this.stepMs] = [from, stepMs];
    this.steps = Math.floor((to - from) / stepMs);
    this.to = from + this.steps * stepMs;
  }

  /** Adds a value that held for a span to the mean of each step that it touches. */
  add(column: Column, span: Span, value: number): void {
    const first = Math.max(0, Math.floor((span.from - this.from) / this.stepMs));
    for (
      let step = first, from;
      step < this.steps && (from = this.from + step * this.stepMs) < span.to;
      step++
    )
      column[step] =
        (column[step] ?? 0) + (value * overlapOf(span, { from, to: from + this.stepMs })) / this.stepMs;
  }

  /** In use by all series that match, together. */
  async cores(sql: Sql, series: Omit<HistoryFilter, keyof Span>): Promise<Column> {
    const column: Column = [];
    for (let after: Place | undefined; ; await nextTurn()) {
      const rows = await readHistory(sql, { ...series, from: this.from, to: this.to }, BATCH, after);
      const last = rows.at(-1);
      if (!last) return column;
      for (const { at, span_ms, cores } of rows)
        if (cores !== null) this.add(column, { from: at, to: at + span_ms }, cores);
      after = placeOf(last);
    }
  }

  /** What a kWh cost and emitted in each hour, by the books. */
  async rates(sql: Sql, environment: string): Promise<Record<"price" | "carbon", Column>> {
    const [price, carbon]: [Column, Column] = [[], []];
    const { items } = await report(sql, {
      by: ["hour"],
      timezone: new Zone("UTC"),
      environment,
      from: this.from,
      to: this.to,
    });
    for (const { period, wh, cost, gco2, whWithoutPrice, whWithoutCarbon } of items) {
      const from = Date.parse(`${period}Z`);
      const hour = { from, to: from + HOUR_MS };
      if (cost !== null && wh > whWithoutPrice) this.add(price, hour, (1000 * cost) / (wh - whWithoutPrice));
      if (gco2 !== null && wh > whWithoutCarbon)
        this.add(carbon, hour, (1000 * gco2) / (wh - whWithoutCarbon));
    }
    return { price, carbon };
  }
}
