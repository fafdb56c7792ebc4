import { type Dialect, errorAt, isGap, quoted } from "./dialect.ts";
import { isUnits, isValue } from "./header.ts";
import { isBlank, type Row } from "./records.ts";

const SUMMARY =
  /^(?:(?:grand |sub-?)?totals?|sum|summe|gesamt\w*|totale?|totaal|average|avg|mean|median|min|max|minimum|maximum|count)\s*(?::|\(.*\))?$/i;

export interface Body {
  rows: Row[];
  /** What was left out, for the user to see. */
  notes: string[];
}

/** The rows of values below a header. What is neither that nor a known trimming is refused. */
export function bodyOf(header: Row, below: Row[], dialect: Dialect, keepEmptyRows: boolean): Body {
  const width = header.cells.findLastIndex(Boolean) + 1;
  const repeatsHeader = ({ cells }: Row): boolean =>
    header.cells.every((name, index) => name === (cells[index] ?? ""));
  const isEmptyRow = (row: Row): boolean => keepEmptyRows && row.cells.length >= width;
  const rows = below.filter(
    (row, index) =>
      (!isBlank(row) || isEmptyRow(row)) && !repeatsHeader(row) && !(index === 0 && isUnits(row)),
  );
  const notes: string[] = [];
  const model = rows.find((row) => !isBlank(row));
  for (let last = rows.at(-1); last && (isBlank(last) || isFooter(last, model, width)); last = rows.at(-1)) {
    rows.pop();
    const label = last.cells.find(Boolean);
    if (label) notes.unshift(`${dialect.file}:${last.line}: left out the closing row ${quoted(label)}`);
  }
  for (const row of rows) checkWidth(row, header, width, dialect);
  return { rows, notes };
}

/** A total, or a remark such as "Exported on Monday". */
function isFooter(row: Row, first: Row | undefined, width: number): boolean {
  const [label = "", ...others] = row.cells.filter(Boolean);
  if (row === first || isValue(label) || isGap(label)) return false;
  // In a column of names, "max" may be one of them.
  const amongValues = isValue(first?.cells[row.cells.indexOf(label)] ?? "");
  if (SUMMARY.test(label))
    return amongValues || /total|sum|gesamt/i.test(label) || !first?.cells[row.cells.indexOf(label)];
  return (
    width > 1 &&
    !others.some(isValue) &&
    others.length < width - 1 &&
    (amongValues || row.cells.length < width)
  );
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
