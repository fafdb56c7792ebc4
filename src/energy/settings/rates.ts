// How a price, a carbon intensity or a temperature is written.
import * as z from "zod";
import { filledText, mapping, oneOrMore, readBy } from "../../formats/fields.ts";
import { timeZone } from "./time-zone.ts";

/** In the order of `Date.getUTCDay`. */
export const DAYS = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"] as const;

// Prices and temperatures can be below zero.
export const signed = readBy<number>((typed) =>
  /^-?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,2})?$/i.test(typed)
    ? { value: Number(typed) }
    : { error: `"${typed}" is not a number; write it like 0.28, with no unit` },
);

const minuteOfDay = readBy<number>((typed) => {
  const [, hours, minutes] = /^([01]?\d|2[0-3]):([0-5]\d)$/.exec(typed) ?? [];
  return hours === undefined
    ? { error: `"${typed}" is not a time of day; write it like 07:00 or 22:30` }
    : { value: Number(hours) * 60 + Number(minutes) };
});

const timeOfDay = z
  .array(mapping({ from: minuteOfDay, value: signed, days: oneOrMore(z.enum(DAYS)).default([...DAYS]) }))
  .min(1, "list at least one")
  .superRefine((steps, context) => {
    for (const [index, { from, days }] of steps.entries()) {
      const clashes = steps
        .slice(0, index)
        .some((other) => other.from === from && other.days.some((day) => days.includes(day)));
      if (clashes)
        context.addIssue({
          code: "custom",
          path: [index, "from"],
          message: "an earlier entry has this time",
        });
    }
  });

export const varyingKeys = {
  timeOfDay: timeOfDay.optional(),
  timezone: timeZone.optional(),
  file: filledText.optional(),
  column: filledText.optional(),
  timeColumn: filledText.optional(),
  decimal: z.enum([".", ","]).optional(),
  dateOrder: z.enum(["dmy", "mdy"]).optional(),
  query: filledText.optional(),
  scale: signed.default(1),
};

export function checkVarying(written: VaryingRate, context: z.RefinementCtx): void {
  if ([written.timeOfDay, written.file, written.query].filter(Boolean).length !== 1)
    context.addIssue("write a number, or one of `timeOfDay`, `file` and `query`");
  const only = (key: keyof typeof written, beside: "timeOfDay" | "file"): void => {
    if (written[key] !== undefined && !written[beside])
      context.addIssue({ code: "custom", path: [key], message: `this goes only with \`${beside}\`` });
  };
  only("timezone", "timeOfDay");
  for (const key of ["column", "timeColumn", "decimal", "dateOrder"] as const) only(key, "file");
}

export const rate = z.union([signed, mapping(varyingKeys).superRefine(checkVarying)]);

export type VaryingRate = z.output<z.ZodObject<typeof varyingKeys>>;
export type RateSpec = z.output<typeof rate>;
