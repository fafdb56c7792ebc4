// What several meters share: how a device's number becomes a reading.
import * as z from "zod";
import type { MeterReading } from "../../contracts/meter.ts";
import { oneOrMore, readBy } from "../../formats/fields.ts";

export const PDU_EVERY_MS = 30_000;

const WATT_HOURS = { joules: 1 / 3600, Wh: 1, kWh: 1000 };

export const scale = readBy<number>((typed) =>
  Number(typed) > 0 && Number.isFinite(Number(typed))
    ? { value: Number(typed) }
    : { error: `"${typed}" is not a number above 0; write it like 1000 or 0.1` },
);

/** The unit of a value that is an energy counter. */
export const counter = z.enum(["joules", "Wh", "kWh"]);

/** One part or several, whose values are added up. */
export function summed<T>(part: z.ZodType<T>): z.ZodType<T[]> {
  return oneOrMore(part).refine(
    (parts) => new Set(parts.map((one) => JSON.stringify(one))).size === parts.length,
    "one of these is listed twice, and would count twice",
  );
}

export function readingOf(value: number, unit: z.output<typeof counter> | undefined): MeterReading {
  return unit ? { wattHours: value * WATT_HOURS[unit] } : { watts: value };
}
