import type * as z from "zod";
import { checkAccess } from "../../../clients/http/access.ts";
import { prometheusFields } from "../../../clients/prometheus/client.ts";
import { filledText, mapping, readBy } from "../../../formats/fields.ts";
import { errorText } from "../../../formats/thrown.ts";
import { counter, scale } from "../values.ts";

/** As in Prometheus' own relabelling, it must match the whole value. */
const pattern = readBy<RegExp>((typed) => {
  try {
    return { value: new RegExp(`^(?:${new RegExp(typed).source})$`) };
  } catch (error) {
    return { error: errorText(error) };
  }
});

export const options = mapping({
  ...prometheusFields,
  query: filledText,
  scale: scale.default(1),
  counter: counter.optional(),
  nodeLabel: filledText.optional(),
  nodePattern: pattern.optional(),
  nodeReplacement: filledText.optional(),
})
  .superRefine(checkAccess)
  .refine((chosen) => chosen.nodeLabel ?? !chosen.nodePattern, {
    path: ["nodePattern"],
    error: "give `nodeLabel` too",
  })
  .refine((chosen) => chosen.nodePattern ?? !chosen.nodeReplacement, {
    path: ["nodeReplacement"],
    error: "give `nodePattern` too",
  });

export type Options = z.output<typeof options>;
