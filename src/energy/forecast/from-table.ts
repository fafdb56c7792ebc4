import type { Table } from "../../formats/csv/table.ts";
import { formatDuration } from "../../formats/duration.ts";
import { InputError } from "../../formats/input-error.ts";
import { formatTime } from "../../formats/time.ts";
import { quantileOf } from "../model/statistics.ts";
import type { Series } from "./replay.ts";

const MOST_STEPS = 600_000;
/** Rows that come once a step, give or take a late scrape, still fill it. */
const JITTER = 1.1;

interface Reading {
  stepMs: number;
  column?: string;
  timeColumn?: string;
}

interface Sample {
  row: number;
  time: number;
  value: number;
}

/** The steps from the first value to the last, each the mean of its rows, and what the user should know of them. */
export function seriesFrom(
  table: Table,
  reading: Reading,
): { column: string; series: Series; notes: string[] } {
  if (table.rowCount === 0)
    throw refusal(table, "there are no rows under the header; export a period that has some");
  const timeColumn = reading.timeColumn ?? table.timeColumn();
  if (timeColumn === undefined) throw refusal(table, "no column holds times; name it with --time-column");
  const times = table.times(timeColumn);
  const column = table.nameOf(reading.column ?? onlyLoadIn(table, table.nameOf(timeColumn)));
  if (column === table.nameOf(timeColumn))
    throw refusal(table, `"${column}" holds the times; name the load with --column`);
  const samples = Array.from(table.numbers(column), (value, row) => ({
    row,
    time: times[row] ?? Number.NaN,
    value,
  }))
    .filter(({ time, value }) => !Number.isNaN(time + value))
    // Sums round the same way in whichever order the rows came.
    .toSorted((a, b) => a.time - b.time || a.value - b.value);
  const intervals = samples.slice(1).map(({ time }, index) => time - (samples[index]?.time ?? 0));
  const spacing = quantileOf(Float64Array.from(intervals.filter(Boolean)), 0.5);
  if (spacing > reading.stepMs * JITTER) {
    const apart = formatDuration(spacing);
    throw refusal(
      table,
      `the values are ${apart} apart, so most steps of ${formatDuration(reading.stepMs)} would be empty; set --step ${apart} or longer`,
    );
  }
  const series = inSteps(table, samples, reading.stepMs);
  if (!series)
    throw refusal(table, `no row has both a time and a value of "${column}"; name another with --column`);
  const counts: [number, string][] = [
    [table.rowCount - samples.length, `of ${table.rowCount} rows lack a time or a value, and were left out`],
    [
      intervals.filter((interval) => interval === 0).length,
      `of ${table.rowCount} rows repeat a time, and count towards their step's mean`,
    ],
    [
      series.values.filter(Number.isNaN).length,
      `of ${series.values.length} steps have no value, and are gaps rather than zero`,
    ],
  ];
  const notes = counts
    .filter(([count]) => count > 0)
    .map(([count, what]) => `${table.file}: ${count} ${what}`);
  return { column, series, notes: [...table.notes, ...notes] };
}

function refusal({ file }: Table, message: string): InputError {
  return new InputError([{ file, message }]);
}

/** Columns of text, such as a service's name, and empty ones are passed over. */
function onlyLoadIn(table: Table, timeColumn: string): string {
  const others = table.columns.filter((name) => name !== timeColumn);
  const numeric = others.filter((name) => holdsNumbers(table, name));
  const [only, ...more] = numeric.length > 0 ? numeric : others;
  if (only === undefined) throw refusal(table, "there is no column beside the times; add one with the load");
  if (more.length === 0) return only;
  const names = [only, ...more].slice(0, 10).map((name) => `"${name}"`);
  throw refusal(table, `several columns may be the load; name one with --column: ${names.join(", ")}`);
}

function holdsNumbers(table: Table, column: string): boolean {
  try {
    return !table.numbers(column).every(Number.isNaN);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    // One that fails further down is numbers with a mistake, and must not make way for another column unnoticed.
    return error.diagnostics[0]?.line !== table.lineOf(0);
  }
}

function inSteps(table: Table, samples: Sample[], stepMs: number): Series | undefined {
  const [first, last] = [samples[0], samples.at(-1)];
  if (!first || !last) return undefined;
  const start = Math.floor(first.time / stepMs) * stepMs;
  const stepOf = (time: number): number => Math.floor((time - start) / stepMs);
  const length = stepOf(last.time) + 1;
  if (length > MOST_STEPS) {
    const [from, to] = [first, last].map(
      ({ time, row }) => `${formatTime(time)} (line ${table.lineOf(row)})`,
    );
    throw refusal(
      table,
      `from ${from} to ${to} are ${length} steps, more than the limit of ${MOST_STEPS}; check those times, or set a longer --step`,
    );
  }
  const values = new Float64Array(length).fill(Number.NaN);
  const counts = new Uint32Array(length);
  for (const { time, value } of samples) {
    const step = stepOf(time);
    const [mean, count] = [values[step] || 0, (counts[step] ?? 0) + 1];
    values[step] = mean + (value - mean) / count;
    counts[step] = count;
  }
  return { start, stepMs, values };
}
