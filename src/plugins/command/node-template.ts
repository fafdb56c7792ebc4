import * as z from "zod";
import { filledText, mapping, namedEntries, readBy, text } from "../../formats/fields.ts";
import { parseQuantity } from "../../formats/quantity.ts";

const quantity = readBy<number>((typed) => {
  const value = parseQuantity(typed);
  return value === undefined ? { error: `"${typed}" is not a quantity like 4 or 16Gi` } : { value };
});

const taint = mapping({
  key: filledText,
  value: text.optional(),
  effect: z.enum(["NoSchedule", "PreferNoSchedule", "NoExecute"]),
});

/** What a machine's node will be like. */
export const templateFields = {
  allocatable: namedEntries(z.string(), quantity).default({}),
  labels: namedEntries(z.string(), text).default({}),
  taints: z.array(taint).default([]),
};
