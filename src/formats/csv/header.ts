import { InputError } from "../input-error.ts";
import { type Dialect, errorAt, isGap } from "./dialect.ts";
import { looksLikeNumber } from "./numbers.ts";
import { isBlank, readRows, type Row } from "./records.ts";
import { isClock, looksLikeDate } from "./times.ts";
import { unitOf } from "./units.ts";

const SAMPLED_ROWS = 200;
const MOST_COLUMNS = 2000;
// A comma is last, as it is also found within the numbers and names of files that use another.
const DELIMITERS = ["\t", ";", "|", ","];
/** Parts no line, for a file of one column. */
const NO_DELIMITER = "\0";

export function isValue(cell: string): boolean {
  return looksLikeNumber(cell) || looksLikeDate(cell) || isClock(cell);
}

function isLabel(cell: string): boolean {
  return !isGap(cell) && !isValue(cell);
}

/** Finds the delimiter and the row of names together, as title rows hide the one and a wrong delimiter the other. */
export function findHeader(
  text: string,
  firstLine: number,
  dialect: Dialect,
): { header: Row; delimiter: string } {
  const sample = (delimiter: string): Row[] =>
    readRows(text, firstLine, SAMPLED_ROWS, { ...dialect, delimiter }).filter((row) => !isBlank(row));
  const candidates = dialect.delimiter
    ? [dialect.delimiter]
    : DELIMITERS.filter((each) => text.includes(each));
  let unreadable: InputError | undefined;
  for (const delimiter of [...candidates, NO_DELIMITER]) {
    try {
      const rows = sample(delimiter);
      const wide = rows.find(({ cells }) => cells.length > MOST_COLUMNS);
      if (wide) throw errorAt(dialect, wide.line, `there are more columns than the limit of ${MOST_COLUMNS}`);
      const header = headerAmong(rows);
      if (!header) continue;
      if (isParted(header, rows) || dialect.delimiter) return { header, delimiter };
      if (delimiter === NO_DELIMITER && !unreadable && !holdsValues(header, candidates))
        return { header, delimiter };
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      unreadable = error;
    }
  }
  const cause = text.trim() === "" ? "the file is empty" : "no row of column names comes before the values";
  throw unreadable ?? errorAt(dialect, firstLine, `${cause}; begin it with a line such as time,cpu,watts`);
}

/** A delimiter that only a title or a remark holds is not the file's. */
function isParted(header: Row, rows: Row[]): boolean {
  const body = rows.filter(({ line }) => line > header.line);
  const parted = body.filter(({ cells }) => cells.length > 1);
  const isTable = header === rows[0] || parted.some(({ cells }) => cells.some(isValue));
  return header.cells.length > 1 && parted.length * 2 >= body.length && isTable;
}

function holdsValues({ cells }: Row, delimiters: string[]): boolean {
  return delimiters.some((delimiter) => cells[0]?.split(delimiter).some(isValue));
}

/** The row with the most words above columns of values. Of equals it is the last, as titles come first. */
function headerAmong(rows: Row[]): Row | undefined {
  const width = Math.max(0, ...rows.map(({ cells }) => cells.length));
  const ofValues = [...Array(width).keys()].filter((column) =>
    rows.some(({ cells }) => isValue(cells[column] ?? "")),
  );
  const count = ({ cells }: Row, test: (cell: string) => boolean): number =>
    ofValues.filter((column) => test(cells[column] ?? "")).length;
  const filled = ({ cells }: Row): number => cells.filter(Boolean).length;
  if (ofValues.length === 0) return rows.toSorted((a, b) => filled(b) - filled(a))[0];
  const mostValues = Math.max(...rows.map((row) => count(row, isValue)));
  const firstOfData = rows.findIndex((row) => count(row, isValue) >= mostValues);
  let header: Row | undefined;
  let mostLabels = 1;
  for (const row of rows.slice(0, firstOfData)) {
    const labels = count(row, isLabel);
    const followsHeader = header && (filled(row) < filled(header) || isUnits(row) || repeats(header, row));
    if (labels < mostLabels || (labels === mostLabels && followsHeader)) continue;
    [header, mostLabels] = [row, labels];
  }
  return header;
}

/** As some loggers write below the names. */
export function isUnits({ cells }: Row): boolean {
  const units = cells.filter((cell) => !isGap(cell));
  return (
    units.length > 0 &&
    units.every((cell) => (/^[[(].*[\])]$/.test(cell) ? !isValue(cell) : unitOf(cell).known))
  );
}

/** As where two exports were joined. */
export function repeats(header: Row, { cells }: Row): boolean {
  return header.cells.every((name, index) => name === (cells[index] ?? ""));
}
