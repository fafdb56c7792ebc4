import { CsvError, parse } from "csv-parse/sync";
import { type Dialect, errorAt } from "./dialect.ts";

export interface Row {
  line: number;
  cells: string[];
}

export const LINE_END = /\r\n|\r|\n/g;

/** The first `most` rows of `text`, which begins on line `firstLine` of the file. */
export function readRows(text: string, firstLine: number, most: number, dialect: Dialect): Row[] {
  try {
    const records = parse(text, {
      delimiter: dialect.delimiter,
      record_delimiter: ["\r\n", "\n", "\r"],
      relax_column_count: true,
      relax_quotes: true,
      ltrim: dialect.delimiter !== "\t" && text.includes(`${dialect.delimiter} "`),
      to: most,
    });
    let next = firstLine;
    const mayWrap = text.includes('"');
    return records.map((cells) => {
      const line = next++;
      if (mayWrap) next += cells.join(" ").match(LINE_END)?.length ?? 0;
      return { line, cells: cells.map((cell) => cell.trim()) };
    });
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    // The parser notices at the end of the file, and the quote is in the row after the last whole one.
    const whole = Number(error.records);
    const line = whole > 0 ? lineAfter(readRows(text, firstLine, whole, dialect)) : firstLine;
    throw errorAt(
      dialect,
      line,
      'a quote opens here and is not closed; close it, and write one within a cell as ""',
    );
  }
}

function lineAfter(rows: Row[]): number {
  return (rows.at(-1)?.line ?? 0) + 1;
}

export function isBlank({ cells }: Row): boolean {
  return cells.every((cell) => cell === "");
}
