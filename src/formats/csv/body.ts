import { InputError } from "../input-error.ts";
import { type Dialect, errorAt, isGap, quoted } from "./dialect.ts";
import { isUnits, isValue, repeats } from "./header.ts";
import { looksLikeNumber, markAmong, readNumbers } from "./numbers.ts";
import { isBlank, type Row } from "./records.ts";

const TOTAL = /^(?:(?:grand |sub-?)?totals?|sum|summe|gesamt\w*|totale|totaal)\s*(?::|\(.*\))?$/i;
const STATISTIC = /^(?:average|avg|mean|median|min|max|minimum|maximum|count)\s*(?::|\(.*\))?$/i;
const LEAST_SUMMED = 5;
const MOST_NOTES = 10;

export interface Body {
  rows: Row[];
  /** What was left out, for the user to see. */
  notes: string[];
}

/** The rows of values below a header. What is neither that nor a known trimming is refused. */
export function bodyOf(header: Row, below: Row[], dialect: Dialect, keepEmptyRows: boolean): Body {
  const width = header.cells.findLastIndex(Boolean) + 1;
  const notes: string[] = [];
  const leaveOut = (row: Row, what: string): false => {
    if (notes.length < MOST_NOTES)
      notes.push(
        `${dialect.file}:${row.line}: left out ${what} ${quoted(row.cells.join(dialect.delimiter))}`,
      );
    return false;
  };
  const first = below.find(({ cells }) => cells.some(isValue));
  const ofValues = first?.cells.map(isValue) ?? [];
  const rows = below.filter((row, index) => {
    if (isBlank(row)) return keepEmptyRows && row.cells.length >= width;
    if (index === 0 && isUnits(row)) return leaveOut(row, "the units");
    if (isSummary(row, ofValues)) return leaveOut(row, "the summary");
    return !repeats(header, row);
  });
  for (let last = rows.at(-1); last; last = rows.at(-1)) {
    if (isBlank(last)) {
      if (last.cells.length > 1) leaveOut(last, "the empty row");
    } else if (last !== first && TOTAL.test(last.cells.find(Boolean) ?? "")) leaveOut(last, "the summary");
    else if (first && isRemark(last, ofValues, width)) leaveOut(last, "the remark");
    else break;
    rows.pop();
  }
  const last = rows.at(-1);
  if (last && endsInSums(rows, dialect)) {
    leaveOut(last, "the sums");
    rows.splice(rows.findLastIndex((row) => row !== last && !isBlank(row)) + 1);
  }
  for (const row of rows) checkWidth(row, header, width, dialect);
  return { rows, notes };
}

/** Only where a value belongs, as in a column of names "max" may be one of them. */
function isSummary({ cells }: Row, ofValues: boolean[]): boolean {
  const column = cells.findIndex(Boolean);
  const label = cells[column] ?? "";
  return ofValues[column] === true && (TOTAL.test(label) || STATISTIC.test(label));
}

/** Such as "Exported on Monday". */
function isRemark({ cells }: Row, ofValues: boolean[], width: number): boolean {
  const filled = cells.filter(Boolean);
  if (filled.length >= width || filled.some((cell) => isValue(cell) || isGap(cell))) return false;
  return cells.length < width || ofValues[cells.findIndex(Boolean)] === true;
}

/** Finds a total that has no label, or one in another language. */
function endsInSums(rows: Row[], dialect: Dialect): boolean {
  const last = rows.at(-1)?.cells ?? [];
  const columns = [...last.keys()].filter((column) => looksLikeNumber(last[column] ?? ""));
  // A reading at a time, or a lone number, may equal the sum by chance.
  const isReading = last.some((cell) => isValue(cell) && !looksLikeNumber(cell)) || last.length === 1;
  if (rows.length <= LEAST_SUMMED || isReading) return false;
  let isBeyondAll = false;
  const isSum = (column: number): boolean => {
    const cells = rows.map((row) => row.cells[column] ?? "");
    const { values } = readNumbers({ cells, error: () => new InputError("") }, dialect, () =>
      markAmong(rows.map((row) => row.cells)),
    );
    const [total = 0, parts] = [
      values.at(-1),
      values.subarray(0, -1).filter((value) => !Number.isNaN(value)),
    ];
    isBeyondAll ||=
      parts.filter((part) => part !== 0).length >= LEAST_SUMMED && parts.every((part) => part < total);
    // The cells are shown rounded, and the total was not summed from that.
    return Math.abs(parts.reduce((sum, part) => sum + part, 0) - total) <= Math.abs(total) * 1e-3;
  };
  try {
    return columns.every(isSum) && isBeyondAll;
  } catch (error) {
    // It is reported if that column is ever asked for.
    if (error instanceof InputError) return false;
    throw error;
  }
}

function checkWidth({ line, cells }: Row, header: Row, width: number, dialect: Dialect): void {
  const isLong = cells.length > header.cells.length && cells.slice(header.cells.length).some(Boolean);
  if (cells.length >= width && !isLong) return;
  const remedy = isLong
    ? `put quotes around a value that holds ${quoted(dialect.delimiter ?? "")}, or name the extra column`
    : "write a gap as an empty cell, or remove the line";
  const counts = `${cells.length} ${cells.length === 1 ? "cell" : "cells"}, and the header on line ${header.line} has ${width}`;
  throw errorAt(dialect, line, `${quoted(cells.join(dialect.delimiter))} has ${counts}; ${remedy}`);
}
