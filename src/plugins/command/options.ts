import * as z from "zod";
import { mapping, namedEntries, positiveDuration, text, wholeNumber } from "../../formats/fields.ts";

const program = z
  .preprocess((value, context) => {
    if (typeof value === "string")
      context.addIssue("write the program and its arguments as a list, like [./machines.sh, start]");
    return value;
  }, z.array(text))
  .refine(([name]) => Boolean(name), "name a program");

export const options = mapping({
  list: program,
  start: program,
  stop: program,
  env: namedEntries(z.string().regex(/^[A-Za-z_]\w*$/, "this is not a variable's name"), text).default({}),
  /** For one run of a program. */
  timeout: positiveDuration.prefault("20s"),
  /** How long `list` may take to show that a machine was switched on or off. */
  switchTime: positiveDuration.prefault("10m"),
  /** How many machines of a group are switched at once. */
  parallel: wholeNumber(1, 100).default(8),
});

export type Options = z.output<typeof options>;
