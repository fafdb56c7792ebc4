import * as z from "zod";
import { type Reader, readBy } from "./fields.ts";

const TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d(?:\.\d+)?)? ?(Z|[+-]\d\d:?\d\d)?)?$/i;
const exact = z.iso.datetime({ offset: true });

/** An ISO date or time, as epoch milliseconds. With no zone it is UTC. */
export const readTime: Reader<number> = (typed) => {
  const [, date, clock = "00:00", seconds = ":00", zone = "Z"] = TIME.exec(typed.trim()) ?? [];
  const whole = `${date}T${clock}${seconds}${zone.toUpperCase().replace(/(\d\d)(\d\d)$/, "$1:$2")}`;
  return exact.safeParse(whole).success
    ? { value: Date.parse(whole) }
    : { error: `"${typed.slice(0, 80)}" is not a time that exists; write it like 2027-01-05T09:00:00Z` };
};

export const time = readBy(readTime);

/** Where a range ends: a date alone takes that whole day in. */
export const readEndTime: Reader<number> = (typed) =>
  readTime(typed.replace(/^\d{4}-\d\d-\d\d$/, "$&T23:59:59.999"));

export const endTime = readBy(readEndTime);

/** With milliseconds only where there are any. */
export function formatTime(epochMs: number): string {
  return new Date(epochMs).toISOString().replace(".000Z", "Z");
}

/** As the API gives times. */
export function timeOrNull(epochMs: number | null | undefined): string | null {
  return epochMs === undefined || epochMs === null ? null : new Date(epochMs).toISOString();
}
