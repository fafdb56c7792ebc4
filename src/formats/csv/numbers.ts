import { type Column, type Dialect, isGap, quoted } from "./dialect.ts";
import { type Unit, unitOf } from "./units.ts";

export type Mark = "." | ",";

const LARGEST = 1e100;
const PLAIN = /^-?\d+(?:\.\d+)?$/;
const FORMATTED =
  /^([-+]?)(?:(\p{Sc}|[A-Z]{3}) ?)?(-?)([.,]?\d(?:[\d.,' ]*\d)?\.?)(?:e([-+]?\d+))? ?((?:[\p{L}\p{Sc}%°][\p{L}\p{Sc}\d%°₂/ ]*)?)$/iu;
// Thousands come in threes, or in India in twos before the last three.
const DIGITS: Record<Mark, RegExp> = {
  ".": /^(?:\d*|[1-9]\d{0,2}(?:[,' ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d*)?$/,
  ",": /^(?:\d*|[1-9]\d{0,2}(?:[.' ]\d{3})+)(?:,\d+)?$/,
};
const ADDRESS = /^\d+(\.\d+){3}$/;

interface Written {
  sign: string;
  digits: string;
  exponent?: number;
  unit: Unit;
}

const NO_UNIT = unitOf("");

function takeApart(cell: string): Written | undefined {
  if (PLAIN.test(cell)) {
    const negative = cell.startsWith("-");
    return { sign: negative ? "-" : "", digits: negative ? cell.slice(1) : cell, unit: NO_UNIT };
  }
  if (cell.length > 100) return undefined;
  const tidy = cell
    .replaceAll(/\s+/g, " ")
    .replaceAll("’", "'")
    .replaceAll(/[−–]/g, "-")
    .replace(/^'/, "")
    .replace(/^(\p{Sc}?) ?\((.*)\)$/u, "-$1$2");
  const [, sign = "", before = "", innerSign = "", digits, exponent, after = ""] = FORMATTED.exec(tidy) ?? [];
  if (digits === undefined || (sign && innerSign) || before !== before.toUpperCase()) return undefined;
  if (!DIGITS["."].test(digits) && !DIGITS[","].test(digits)) return undefined;
  return {
    sign: sign + innerSign,
    digits,
    exponent: exponent === undefined ? undefined : Number(exponent),
    unit: unitOf(before + after),
  };
}

export function looksLikeNumber(cell: string): boolean {
  const written = takeApart(cell);
  return written !== undefined && (written.unit.known || /^[\d.,]+ /.test(cell));
}

/** The only decimal mark with which this can be read. */
function markShownBy({ digits, exponent }: Written): Mark | undefined {
  if (exponent !== undefined) return /[.,](?=\d*$)/.exec(digits)?.[0] as Mark | undefined;
  const withPoint = DIGITS["."].test(digits);
  return withPoint === DIGITS[","].test(digits) ? undefined : withPoint ? "." : ",";
}

/** The decimal mark that all these cells agree on, if any shows one. */
export function markAmong(rows: string[][]): Mark | undefined {
  const marks = new Set<Mark>();
  for (const row of rows) {
    for (const cell of row) {
      const written = ADDRESS.test(cell) ? undefined : takeApart(cell);
      const mark = written?.unit.known && markShownBy(written);
      if (mark) marks.add(mark);
    }
  }
  return marks.size === 1 ? [...marks][0] : undefined;
}

export interface Numbers {
  values: Float64Array;
  unit: string;
}

/** `markOfFile` is asked only where the column itself leaves the decimal mark open. */
export function readNumbers(column: Column, dialect: Dialect, markOfFile: () => Mark | undefined): Numbers {
  const written = column.cells.map((cell, row) => {
    const parts = takeApart(cell);
    if (parts || isGap(cell)) return parts;
    throw column.error(row, NO_NUMBER);
  });
  const unit = commonUnit(column, written);
  const { mark, source } = decimalMark(column, written, dialect, markOfFile);
  const values = new Float64Array(written.length).fill(Number.NaN);
  for (const [row, parts] of written.entries()) {
    if (!parts) continue;
    if (!DIGITS[mark].test(parts.digits))
      throw column.error(
        row,
        `is no number with the decimal mark "${mark}" of ${source}; use one mark throughout`,
      );
    const value = valueOf(parts, mark);
    if (Math.abs(value) > LARGEST) throw column.error(row, `is beyond the limit of ${LARGEST}; correct it`);
    values[row] = value;
  }
  return { values, unit };
}

const NO_NUMBER = "is not a number; correct it, or leave the cell empty";

function valueOf({ sign, digits, exponent = 0, unit }: Written, mark: Mark): number {
  const bare =
    mark === "." ? digits.replaceAll(/[,' ]/g, "") : digits.replaceAll(/[.' ]/g, "").replace(",", ".");
  // Shifting the point in the text is exact, where 1.1 * 1000 is not.
  const power = exponent + unit.power;
  return Number(power === 0 ? sign + bare : `${sign}${bare}e${power}`) * unit.factor;
}

function decimalMark(
  column: Column,
  written: (Written | undefined)[],
  { decimal, delimiter, spell }: Dialect,
  markOfFile: () => Mark | undefined,
): { mark: Mark; source: string } {
  if (decimal) return { mark: decimal, source: spell("decimal", decimal) };
  for (const [row, parts] of written.entries()) {
    const mark = parts && markShownBy(parts);
    if (mark) return { mark, source: `${quoted(column.cells[row] ?? "")} in the same column` };
  }
  const source = "the file";
  const open = written.findIndex((parts) => parts && /[.,]/.test(parts.digits));
  const digits = written[open]?.digits;
  if (digits === undefined) return { mark: ".", source };
  const isStandard = delimiter === "," && !written.some((parts) => parts?.digits.includes(","));
  const mark = markOfFile() ?? (isStandard ? "." : undefined);
  // Between commas 1.234 is all but always a fraction, so a "0,1" elsewhere is too little to make it thousands.
  if (mark && !(isStandard && mark === ",")) return { mark, source };
  const [used, other] = digits.includes(",") ? [",", "."] : [".", ","];
  throw column.error(
    open,
    `may be ${digits.replace(",", ".")} or ${digits.replace(used, "")}; ` +
      `set ${spell("decimal", used)} for the first, or ${spell("decimal", other)} for the second`,
  );
}

function commonUnit(column: Column, written: (Written | undefined)[]): string {
  const first = written.findIndex((parts) => parts && parts.unit.base !== "");
  const unit = written[first]?.unit;
  if (!unit) return "";
  // Beside `190 W` a bare 200 is plain, but not beside `1.2 kW` or `45%`.
  const admitsBare =
    unit.known &&
    unit.base !== "%" &&
    written.every((parts) => !parts || (parts.unit.power === 0 && parts.unit.factor === 1));
  for (const [row, parts] of written.entries()) {
    if (!parts || parts.unit.base === unit.base) continue;
    if (!unit.known || !parts.unit.known) throw column.error(unit.known ? row : first, NO_NUMBER);
    if (parts.unit.base === "" && (admitsBare || Number(parts.digits) === 0)) continue;
    const example = quoted(column.cells[first] ?? "");
    throw column.error(row, `lacks the unit of ${example} in the same column; give all its values one unit`);
  }
  return unit.base;
}
