// From the rows of a CSV to a value for each tick, and to runs.
import { stepsOf } from "../../energy/site/file-rate.ts";
import type { Table } from "../../formats/csv/table.ts";
import { formatDuration } from "../../formats/duration.ts";
import { InputError } from "../../formats/input-error.ts";
import { formatTime } from "../../formats/time.ts";
import { TICK_MS } from "./scenario.ts";

export interface Trace {
  /** The time in the file of the first tick. */
  from: number;
  values: Float64Array;
  notes: string[];
}

interface Columns {
  column?: string;
  timeColumn?: string;
  from?: number;
}

/** A row holds until the next, and over a gap. By default it begins at `start` if it has that time, else at its first row. */
export function traceIn(table: Table, columns: Columns, ticks: number, start?: number): Trace {
  const steps = stepsOf(table, columns);
  const [first = 0, end = 0] = [steps[0]?.at, steps.at(-1)?.at];
  const { from = start !== undefined && start >= first && start < end ? start : first } = columns;
  const until = from + ticks * TICK_MS;
  if (from < first || until > end)
    throw refusal(
      table,
      `the scenario needs ${formatTime(from)} to ${formatTime(until)}, but the rows go from ${formatTime(first)} to ${formatTime(steps.at(-2)?.at ?? first)}; change \`duration\`, or say with \`from\` where in this file to begin`,
    );
  const values = new Float64Array(ticks);
  let [index, held, gaps] = [0, steps.find(({ value }) => !Number.isNaN(value))?.value ?? 0, 0];
  for (let tick = 0; tick < ticks; tick++) {
    for (; (steps[index]?.at ?? Infinity) <= from + tick * TICK_MS; index++) {
      const { value = Number.NaN } = steps[index] ?? {};
      if (!Number.isNaN(value)) held = value;
    }
    if (Number.isNaN(steps[index - 1]?.value)) gaps++;
    values[tick] = held;
  }
  const gap = `${table.file}: ${formatDuration(gaps * TICK_MS)} have no value, and keep the one before`;
  return { from, values, notes: gaps > 0 ? [gap] : [] };
}

export interface Arrival {
  at: number;
  durationMs: number;
  cpu: number;
  row: number;
}

interface ArrivalColumns extends Omit<Columns, "column"> {
  durationColumn: string;
  cpuColumn: string;
}

/** With `cpu`, the file needs no column for it. */
export function arrivalsIn(table: Table, columns: ArrivalColumns, cpu: number | undefined): Arrival[] {
  const timeColumn = columns.timeColumn ?? table.timeColumn();
  if (timeColumn === undefined) throw refusal(table, "no column holds times; name one with `timeColumn`");
  const seconds = table.numbers(columns.durationColumn);
  const cores = cpu === undefined ? table.numbers(columns.cpuColumn) : undefined;
  const arrivals = Array.from(table.times(timeColumn), (at, row) => {
    const arrival = {
      at,
      row,
      durationMs: (seconds[row] ?? Number.NaN) * 1000,
      cpu: cpu ?? cores?.[row] ?? 0,
    };
    if (Number.isNaN(at)) throw refusal(table, "this run has no time", row);
    if (!(arrival.durationMs >= 0))
      throw refusal(table, "this run needs a duration of 0 seconds or more", row);
    if (!(arrival.cpu >= 0.001)) throw refusal(table, "this run needs 0.001 cores or more", row);
    return arrival;
  });
  return arrivals.sort((a, b) => a.at - b.at || a.cpu - b.cpu || a.durationMs - b.durationMs);
}

export function refusal(table: Table, message: string, row?: number): InputError {
  return new InputError([
    { file: table.file, line: row === undefined ? undefined : table.lineOf(row), message },
  ]);
}
