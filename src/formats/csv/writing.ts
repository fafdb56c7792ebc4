import { stringify } from "csv-stringify/sync";

export type Cell = string | number | null | undefined;

/** Text that a spreadsheet would take for a formula gets a quote in front. Unknown is an empty cell. */
export function csvLines(rows: Cell[][]): string {
  const number = (value: number): { value: string; escape_formulas: boolean } => ({
    value: String(Number.isInteger(value) ? value : Number(value.toPrecision(10))),
    escape_formulas: false,
  });
  return stringify(rows, { escape_formulas: true, cast: { number } });
}
