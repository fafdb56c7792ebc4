import { InputError } from "../input-error.ts";
import { suggest } from "../suggestion.ts";
import { readTextFile } from "../text-file.ts";
import { type Body, bodyOf } from "./body.ts";
import {
  AS_FLAGS,
  type Column,
  type CsvOptions,
  type Dialect,
  errorAt,
  isGap,
  quoted,
  type Spelling,
} from "./dialect.ts";
import { findHeader } from "./header.ts";
import { looksLikeNumber, markAmong, type Numbers, readNumbers } from "./numbers.ts";
import { LINE_END, readRows, type Row } from "./records.ts";
import { hasClock, isClock, looksLikeDate, looksLikeEpoch, readDates, readEpochs } from "./times.ts";

const MOST_BYTES = 64 * 2 ** 20;
const MOST_ROWS = 1_000_000;
const LONGEST_LINE = 100_000;
const TIME_NAME = /^_?(?:time|date|ts|unix|epoch)|timestamp/i;

export interface TableOptions extends CsvOptions {
  /** Default: `AS_FLAGS`. */
  spell?: Spelling;
  /** Keeps a row of empty cells between others, where results must line up with the file. */
  keepEmptyRows?: boolean;
}

/** Reads a CSV as a program, Grafana or a spreadsheet saves it. All that it throws is an `InputError`. */
export async function readTable(file: string, options: TableOptions = {}): Promise<Table> {
  return parseTable(await readTextFile(file, MOST_BYTES), file, options);
}

export function parseTable(whole: string, file: string, options: TableOptions = {}): Table {
  const [declaration = "", declared] = /^"?sep=(.)"?[,;\t]*(?:\r\n|\r|\n)/i.exec(whole) ?? [];
  const given = {
    ...options,
    file,
    spell: options.spell ?? AS_FLAGS,
    delimiter: options.delimiter ?? declared,
  };
  const lineStarts = findLines(whole, given);
  const { header, delimiter } = findHeader(whole.slice(declaration.length), declaration ? 2 : 1, given);
  const dialect = { ...given, delimiter };
  const below = readRows(whole.slice(lineStarts[header.line - 1]), header.line, MOST_ROWS * 2, dialect).slice(
    1,
  );
  return new Table(header, bodyOf(header, below, dialect, options.keepEmptyRows ?? false), dialect);
}

/** Where each line starts. What is past a limit is refused here, before the slow parsing. */
function findLines(text: string, dialect: Dialect): number[] {
  if (text.includes("\0")) throw errorAt(dialect, undefined, "this is not text; save it as CSV, in UTF-8");
  const starts = [0];
  const check = (end: number): void => {
    if (end - (starts.at(-1) ?? 0) > LONGEST_LINE)
      throw errorAt(
        dialect,
        starts.length,
        `the line is longer than the limit of ${LONGEST_LINE} characters`,
      );
  };
  for (const { index, 0: end } of text.matchAll(LINE_END)) {
    check(index);
    if (starts.push(index + end.length) > MOST_ROWS + 2)
      throw errorAt(
        dialect,
        undefined,
        `the file has more rows than the limit of ${MOST_ROWS}; export a coarser step`,
      );
  }
  check(text.length);
  return starts;
}

function simplified(name: string): string {
  return name
    .normalize("NFKC")
    .toLowerCase()
    .replaceAll(/[\s_-]+/g, " ")
    .trim();
}

/** Rows are in the file's order. A column is named as people type it, and read only when asked for. */
export class Table {
  readonly file: string;
  readonly columns: string[];
  readonly rowCount: number;
  /** Rows that were left out, such as a total, in words for the user. */
  readonly notes: string[];
  readonly #header: Row;
  readonly #rows: Row[];
  readonly #dialect: Dialect;
  readonly #numbers = new Map<number, Numbers>();

  constructor(header: Row, { rows, notes }: Body, dialect: Dialect) {
    this.file = dialect.file;
    this.columns = header.cells.filter(Boolean);
    this.rowCount = rows.length;
    this.notes = notes;
    this.#header = header;
    this.#rows = rows;
    this.#dialect = dialect;
  }

  lineOf(row: number): number {
    return this.#rows[row]?.line ?? this.#header.line;
  }

  has(column: string): boolean {
    return this.#matches(column).length > 0;
  }

  /** As the file spells it. */
  nameOf(column: string): string {
    return this.#header.cells[this.#indexOf(column)] ?? column;
  }

  /** NaN is a gap. A value with a unit is in that unit's base: `1.2 kW` is 1200, and `45%` is 45. */
  numbers(column: string): Float64Array {
    return this.#read(this.#indexOf(column)).values.slice();
  }

  /** The base unit that the column's values were written with, or "". */
  unitOf(column: string): string {
    return this.#read(this.#indexOf(column)).unit;
  }

  /** Epoch milliseconds, or NaN for a gap. With no zone a time is UTC. */
  times(column: string, dateOrder = this.#dialect.dateOrder): Float64Array {
    const index = this.#indexOf(column);
    const dates = this.#column(index);
    const first = this.#firstIn(index);
    if (looksLikeNumber(first) && !looksLikeDate(first)) return readEpochs(dates, this.#read(index).values);
    if (!hasClock(first) && isClock(this.#firstIn(index + 1))) {
      const clocks = this.#column(index + 1).cells;
      for (const [row, date] of dates.cells.entries()) {
        dates.cells[row] = isGap(date) || isGap(clocks[row] ?? "") ? "" : `${date} ${clocks[row]}`;
      }
    }
    return readDates(dates, { ...this.#dialect, dateOrder });
  }

  /** One that is named like a time and holds dates or an epoch, else any of dates, else one just named "time". */
  timeColumn(): string | undefined {
    const find = (test: (first: string, name: string) => boolean): string | undefined =>
      this.#header.cells.find((name, index) => name !== "" && test(this.#firstIn(index), name));
    return (
      find((first, name) => TIME_NAME.test(name) && (looksLikeDate(first) || looksLikeEpoch(first))) ??
      find((first) => looksLikeDate(first) && !looksLikeNumber(first)) ??
      find((_, name) => /^(?:time|date|datetime|timestamp)$/i.test(name))
    );
  }

  #firstIn(index: number): string {
    return this.#rows.find(({ cells }) => !isGap(cells[index] ?? ""))?.cells[index] ?? "";
  }

  #matches(column: string): number[] {
    const where = (test: (name: string) => boolean): number[] =>
      this.#header.cells.flatMap((name, index) => (name !== "" && test(name) ? [index] : []));
    const exact = where((name) => name === column.trim());
    return exact.length > 0 ? exact : where((name) => simplified(name) === simplified(column));
  }

  #indexOf(column: string): number {
    const [index, twin] = this.#matches(column);
    if (index !== undefined && twin === undefined) return index;
    const message =
      index === undefined || twin === undefined
        ? `there is no column ${quoted(column)}; ${suggest(column, this.columns)}`
        : `columns ${index + 1} and ${twin + 1} are both named ${quoted(column)}; rename one`;
    throw errorAt(this.#dialect, this.#header.line, message);
  }

  #column(index: number): Column {
    const cells = this.#rows.map((row) => row.cells[index] ?? "");
    const field = this.#header.cells[index];
    return {
      cells,
      error: (row, complaint) =>
        new InputError([
          {
            file: this.file,
            line: this.lineOf(row),
            field,
            message: `${quoted(cells[row] ?? "")} ${complaint}`,
          },
        ]),
    };
  }

  #read(index: number): Numbers {
    const numbers =
      this.#numbers.get(index) ??
      readNumbers(this.#column(index), this.#dialect, () => markAmong(this.#rows.map(({ cells }) => cells)));
    this.#numbers.set(index, numbers);
    return numbers;
  }
}
