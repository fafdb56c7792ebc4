import * as z from "zod";
import { checkSnmp, snmpFields } from "../../../clients/snmp/options.ts";
import { mapping, readBy } from "../../../formats/fields.ts";
import { counter, scale, summed } from "../values.ts";
import { PRESETS } from "./presets.ts";

function dotted(shape: RegExp, remedy: string): z.ZodType<number[]> {
  return readBy<number[]>((typed) => {
    const value = typed.replace(/^\./, "").split(".").map(Number);
    return shape.test(typed) && value.every((part) => part < 2 ** 32)
      ? { value }
      : { error: `"${typed}" is not ${remedy}` };
  });
}

const rows = summed(
  dotted(/^\d+(\.\d+){0,2}$/, "an index; write it like 7, or 2.7 on a linked unit"),
).optional();
const oid = dotted(
  /^\.?1\.\d+(\.\d+){2,126}$/,
  "an OID in numbers; write it like 1.3.6.1.4.1.318.1.1.26.4.3.1.5.1",
);

export const options = mapping({
  ...snmpFields,
  preset: z.enum(Object.keys(PRESETS) as (keyof typeof PRESETS)[]).optional(),
  inlet: rows,
  outlet: rows,
  oid: summed(oid).optional(),
  counter: counter.optional(),
  scale: scale.optional(),
})
  .superRefine(checkSnmp)
  .superRefine((chosen, context) => {
    const refuse = (key: string, message: string): void =>
      context.addIssue({ code: "custom", path: [key], message });
    if (!chosen.preset === !chosen.oid)
      context.addIssue(`give either \`oid\` or a \`preset\`: ${Object.keys(PRESETS).join(", ")}`);
    if (chosen.inlet && chosen.outlet) refuse("inlet", "choose this or `outlet`, not both");
    if (chosen.counter && !chosen.oid) refuse("counter", "this goes with `oid`; a preset reads watts");
    for (const key of ["inlet", "outlet"] as const)
      if (chosen[key] && chosen.oid) refuse(key, "this goes with `preset`; an `oid` ends with its own index");
  });

export type Options = z.output<typeof options>;
