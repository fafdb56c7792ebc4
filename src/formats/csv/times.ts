import { type Column, type CsvOptions, type Dialect, isGap, quoted } from "./dialect.ts";

type Order = NonNullable<CsvOptions["dateOrder"]>;

const MONTHS = "january february march april may june july august september october november december".split(
  " ",
);
const WEEKDAY = /^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? /i;
const CLOCK =
  /(?:,? (?:at )?|T)(\d\d?)(?:[:.](\d\d)(?:[:.](\d\d)([.,]\d+)?)?|(?= ?[ap]\.?m))(?: ?([ap])\.?m\.?)? ?(?:Z|UTC|GMT)?(?:([+-])(\d\d?):?(\d\d)?(?: [A-Z]{3,5}| \(.*\))?)?$/i;
const COMPACT =
  /^((?:19|20)\d\d)(\d\d)(\d\d)(?:(?:[T ]|(?=\d{4}(?:\d\d)?$))(\d\d)(\d\d)(\d\d)?(Z|[+-]\d{4})?)?$/;
const EXAMPLE = "write it like 2027-01-05 09:00:00, in UTC or with an offset such as +01:00";

/** The time that a cell is in each order of day and month, or NaN. Most spellings are the same in both. */
interface Readings extends Record<Order, number> {
  /** With dots the day comes first, unless the user or another cell says otherwise. */
  dotted?: boolean;
}

function readingsOf(cell: string): Readings | undefined {
  if (cell.length > 100) return undefined;
  const text = cell
    .replaceAll(/\s+/g, " ")
    .replace(/^'/, "")
    .replace(WEEKDAY, "")
    .replace(
      COMPACT,
      (_, y, m, d, hour = "0", minute = "00", second = "00", zone = "") =>
        `${y}-${m}-${d} ${hour}:${minute}:${second}${zone}`,
    );
  const clock = CLOCK.exec(text);
  const days = daysOf(text.slice(0, clock?.index));
  const sinceMidnight = clock ? millisecondsOf(clock) : 0;
  return days && { ...days, dmy: days.dmy + sinceMidnight, mdy: days.mdy + sinceMidnight };
}

function millisecondsOf(clock: RegExpExecArray): number {
  const [, hours, minutes = 0, seconds = 0, fraction = "", half, sign, zoneHours = 0, zoneMinutes = 0] =
    clock;
  const hour = half ? (Number(hours) % 12) + (half.toLowerCase() === "p" ? 12 : 0) : Number(hours);
  const sinceMidnight = hour * 3600 + Number(minutes) * 60 + Number(seconds);
  const exists = Number(minutes) < 60 && Number(seconds) < 60 && sinceMidnight <= 86_400;
  if (!exists || (half && Number(hours) > 12) || Number(zoneHours) > 14) return Number.NaN;
  const offset = (sign === "-" ? -60 : 60) * (Number(zoneHours) * 60 + Number(zoneMinutes));
  return (sinceMidnight - offset) * 1000 + Math.round(Number(fraction.replace(",", ".")) * 1000);
}

function daysOf(date: string): Readings | undefined {
  const parts = date
    .replace(/(?<=\d)(?:st|nd|rd|th)\b/, "")
    .split(/[-/., 年月日]+/)
    .filter(Boolean);
  const [a = "", b = "", c = ""] = parts;
  const named = parts.findIndex((part) => monthNamed(part) > 0);
  if (parts.length !== 3 || !parts.every((part, index) => index === named || /^(\d\d?|\d{4})$/.test(part)))
    return undefined;
  const either = (time: number): Readings => ({ dmy: time, mdy: time });
  if (a.length === 4 && named !== 0) return either(midnight(a, b, c));
  if (c.length === 1) return undefined;
  if (named === 0) return either(midnight(c, a, b));
  if (named === 1) return either(midnight(c, b, a));
  // In 23-09-19 even the year may be at either end.
  if (c.length === 2 && !/[/.]/.test(date)) return undefined;
  return { dmy: midnight(c, b, a), mdy: midnight(c, a, b), dotted: date.includes(".") };
}

function monthNamed(word: string): number {
  return word.length < 3 ? 0 : MONTHS.findIndex((month) => month.startsWith(word.toLowerCase())) + 1;
}

function midnight(year: string, month: string, day: string): number {
  const century = year.length > 2 ? 0 : Number(year) < 70 ? 2000 : 1900;
  const index = (Number(month) || monthNamed(month)) - 1;
  const date = new Date(Date.UTC(century + Number(year), index, Number(day)));
  return date.getUTCMonth() === index && date.getUTCDate() === Number(day) ? date.getTime() : Number.NaN;
}

export function looksLikeDate(cell: string): boolean {
  return readingsOf(cell) !== undefined;
}

export function isClock(cell: string): boolean {
  return cell.includes(":") && CLOCK.exec(` ${cell}`)?.index === 0;
}

export function hasClock(cell: string): boolean {
  return CLOCK.test(cell);
}

export function readDates(column: Column, { dateOrder, spell }: Dialect): Float64Array {
  const readings = column.cells.map((cell, row) => {
    if (isGap(cell)) return undefined;
    const found = readingsOf(cell);
    if (found && !(Number.isNaN(found.dmy) && Number.isNaN(found.mdy))) return found;
    throw column.error(row, `is not a time${found ? " that exists" : ""}; ${EXAMPLE}`);
  });
  const misfit = (order: Order): number => readings.findIndex((each) => each && Number.isNaN(each[order]));
  const [notDayFirst, notMonthFirst] = [misfit("dmy"), misfit("mdy")];
  if (dateOrder && misfit(dateOrder) >= 0)
    throw column.error(misfit(dateOrder), `is no date with ${spell("dateOrder", dateOrder)}; correct either`);
  if (notDayFirst >= 0 && notMonthFirst >= 0) {
    const other = quoted(column.cells[Math.min(notDayFirst, notMonthFirst)] ?? "");
    throw column.error(
      Math.max(notDayFirst, notMonthFirst),
      `has day and month in another order than ${other}; use one order throughout`,
    );
  }
  const open = readings.findIndex((each) => each && !each.dotted && each.dmy !== each.mdy);
  if (!dateOrder && notDayFirst < 0 && notMonthFirst < 0 && open >= 0) {
    const remedy = `set ${spell("dateOrder", "dmy")} or ${spell("dateOrder", "mdy")}`;
    throw column.error(open, `may have the day or the month first; ${remedy}`);
  }
  const order = dateOrder ?? (notDayFirst < 0 ? "dmy" : "mdy");
  return Float64Array.from(readings, (each) => each?.[order] ?? Number.NaN);
}

/** Seconds, or a thousandth or less of one, since 1970. Between 1985 and 2128 the size tells which. */
function fromEpoch(value: number): number | undefined {
  const perSecond = [1, 1e3, 1e6, 1e9].find((scale) => value >= 5e8 * scale && value < 5e9 * scale);
  return perSecond && Math.round(value * (1000 / perSecond));
}

export function looksLikeEpoch(cell: string): boolean {
  const [plain, grouped] = [Number.parseFloat(cell), Number(cell.replaceAll(/[.,'\s]/g, ""))];
  return fromEpoch(plain) !== undefined || (plain < 1000 && fromEpoch(grouped) !== undefined);
}

export function readEpochs(column: Column, values: Float64Array): Float64Array {
  return values.map((value, row) => {
    if (Number.isNaN(value)) return value;
    if (/^\d[.,]\d{0,5}E\+/.test(column.cells[row] ?? ""))
      throw column.error(
        row,
        "is a time that a spreadsheet has rounded; format the column to show all digits",
      );
    const time = fromEpoch(value);
    if (time !== undefined) return time;
    throw column.error(
      row,
      `is not a time in seconds or milliseconds since 1970; if it is a spreadsheet's count of days, format the column as dates`,
    );
  });
}
