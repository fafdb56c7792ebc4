import type { Table } from "../../formats/csv/table.ts";
import { InputError } from "../../formats/input-error.ts";
import { type Examples, isUsable, pickRows } from "./examples.ts";

const LEAST_ROWS = 20;
const MOST_FEATURES = 50;
const MOST_VALUES = 5_000_000;

export interface Columns {
  target: string;
  features: string[];
  rising: string[];
}

/** The usable rows in order of time, and what the user should know of the others. */
export function examplesFrom(table: Table, columns: Columns): { examples: Examples; notes: string[] } {
  const refusal = (message: string): InputError => new InputError([{ file: table.file, message }]);
  const { length: width } = columns.features;
  if (width > MOST_FEATURES)
    throw refusal(`${width} features are more than the limit of ${MOST_FEATURES}; name fewer`);
  if (width * table.rowCount > MOST_VALUES)
    throw refusal(
      `${table.rowCount} rows of ${width} features are more than the limit of ${MOST_VALUES} values; give fewer of either`,
    );
  const all = {
    target: table.numbers(columns.target),
    features: columns.features.map((name) => ({
      name,
      values: table.numbers(name),
      rising: columns.rising.includes(name),
    })),
  };
  const notes = [...table.notes];
  const unit = table.unitOf(columns.target);
  if (unit !== "") notes.push(`${table.file}: errors and predictions of "${columns.target}" are in ${unit}`);
  const rows = inOrderOfTime(table, notes).filter((row) => isUsable(all, row));
  if (table.rowCount > 0 && all.target.every(Number.isNaN))
    throw refusal(`the target "${columns.target}" is empty in every row; name another column`);
  const examples = pickRows(all, rows);
  const empty = examples.features.find(({ values }) => values.every(Number.isNaN));
  if (empty && table.rowCount > 0)
    throw refusal(`"${empty.name}" is empty in every row that has a target; take it out of the features`);
  if (rows.length < LEAST_ROWS)
    throw refusal(
      `a model needs ${LEAST_ROWS} rows with the target and a feature, and there are ${rows.length}; give a longer period`,
    );
  if (rows.length < table.rowCount)
    notes.push(
      `${table.file}: left out ${table.rowCount - rows.length} of ${table.rowCount} rows, which lack the target or every feature`,
    );
  for (const { name, values } of [{ name: columns.target, values: examples.target }, ...examples.features]) {
    if (values.every((value) => value === values[0]))
      notes.push(`${table.file}: "${name}" is ${values[0]} in every row, so nothing can be learned about it`);
  }
  return { examples, notes };
}

/** Only the order matters here, so dates may stay ambiguous if they are in order however they are read. */
function inOrderOfTime(table: Table, notes: string[]): number[] {
  const rows = [...Array(table.rowCount).keys()];
  const column = table.timeColumn();
  if (column === undefined) return rows;
  const sortedBy = (read: () => Float64Array): number[] | InputError => {
    try {
      return byTime(rows, read());
    } catch (error) {
      if (error instanceof InputError) return error;
      throw error;
    }
  };
  const order = sortedBy(() => table.times(column));
  if (!(order instanceof InputError)) return order;
  // Seconds since the start, or a spreadsheet's count of days.
  const counted = sortedBy(() => table.numbers(column));
  if (!(counted instanceof InputError)) return counted;
  const dayFirst = sortedBy(() => table.times(column, "dmy"));
  const monthFirst = sortedBy(() => table.times(column, "mdy"));
  if (dayFirst instanceof InputError || monthFirst instanceof InputError) {
    notes.push(`${order.message}\nthe rows are taken to be in order of time, the oldest first`);
    return rows;
  }
  if (dayFirst.some((row, index) => row !== monthFirst[index])) throw order;
  return dayFirst;
}

function byTime(rows: number[], given: Float64Array): number[] {
  // A row with no time stays beside the one above it.
  let last = given.find((time) => !Number.isNaN(time)) ?? 0;
  const times = given.map((time) => (last = Number.isNaN(time) ? last : time));
  const isNewestFirst = (times[0] ?? 0) > last;
  return (isNewestFirst ? rows.toReversed() : rows).toSorted((a, b) => (times[a] ?? 0) - (times[b] ?? 0));
}
