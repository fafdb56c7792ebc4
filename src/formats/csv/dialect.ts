import { InputError } from "../input-error.ts";

/** What settles a file that can be read in two ways. */
export interface CsvOptions {
  decimal?: "." | ",";
  dateOrder?: "dmy" | "mdy";
  delimiter?: string;
}

/** How the user sets an option to a value, such as `--decimal ","`, for an error's remedy. */
export type Spelling = (option: keyof CsvOptions, value: string) => string;

export const AS_FLAGS: Spelling = (option, value) =>
  `--${option.replace("Order", "-order")} ${/^\w+$/.test(value) ? value : `"${value}"`}`;

export const AS_KEYS: Spelling = (option, value) =>
  `${option}: ${/^\w+$/.test(value) ? value : `"${value}"`}`;

export interface Dialect extends CsvOptions {
  file: string;
  spell: Spelling;
}

/** One column's cells, and the way to complain of one. */
export interface Column {
  cells: string[];
  error(row: number, complaint: string): InputError;
}

export function errorAt({ file }: Dialect, line: number | undefined, message: string): InputError {
  return new InputError([{ file, line, message }]);
}

export function quoted(cell: string): string {
  return JSON.stringify(cell.length > 60 ? `${cell.slice(0, 60)}...` : cell);
}

const GAP = /^(|null|nil|none|nan|na|#?n\/a|#nv|<na>|undefined|no data|\\n|[-–—])$/i;

export function isGap(cell: string): boolean {
  return GAP.test(cell);
}
