// The configuration's `meters`, `services` and `energy`.
import * as z from "zod";
import {
  decimal,
  filledText,
  mapping,
  namedEntries,
  oneOrMore,
  flag,
  positiveDuration,
  section,
  text,
} from "../../formats/fields.ts";
import { checkScaler, lacksLoad, scalerKeys } from "../scaler/spec.ts";
import { rate } from "./rates.ts";

export const HIGHEST_PUE = 5;

const ownName = z.string().regex(/^[A-Za-z\d][\w.-]{0,252}$/, "use letters, digits, _, - and .");
const selector = namedEntries(z.string(), text).refine(
  (labels) => Object.keys(labels).length > 0,
  "name at least one label",
);

/** What the core reads of a meter. The other keys are its plugin's. */
export const meterKeys = {
  type: filledText,
  node: filledText.optional(),
  feed: filledText.optional(),
  rack: filledText.optional(),
  nodes: oneOrMore(filledText).optional(),
  facility: flag.optional(),
  environment: filledText.optional(),
  every: positiveDuration.refine((ms) => ms >= 100 && ms <= 600_000, "use 100ms to 10m").optional(),
  maxWatts: decimal(1e10).optional(),
};

const service = mapping({
  environment: filledText.optional(),
  namespace: filledText.default("default"),
  workload: filledText.optional(),
  selector: selector.optional(),
  ...scalerKeys,
})
  .refine(({ workload, selector: labels }) => !workload || !labels, {
    path: ["selector"],
    error: "choose this or `workload`, not both",
  })
  .refine((spec) => !lacksLoad(spec), "`loadPerReplica` and `aboveLoad` need `load`")
  .superRefine(checkScaler);

const curve = mapping({
  nodes: oneOrMore(filledText).optional(),
  selector: selector.optional(),
  watts: z
    .array(decimal(1e6))
    .min(2, "list at least two: the draw when idle, and at full load")
    .max(101, "list up to 101")
    .refine(
      (watts) => watts.every((value, index) => value >= (watts[index - 1] ?? 0)),
      "the draw cannot fall as the load rises; list it from idle to full load",
    ),
});

const constantPue = decimal(1e9).refine(
  (value) => value >= 1 && value <= HIGHEST_PUE,
  `a PUE is the facility's power over that of its computers; write one from 1 to ${HIGHEST_PUE}`,
);
const learnedPue = mapping({
  meter: filledText,
  itMeter: filledText.optional(),
  temperature: rate.optional(),
  initial: constantPue.default(1),
});

const siteKeys = {
  price: rate.optional(),
  carbon: rate.refine((spec) => typeof spec !== "number" || spec >= 0, "this cannot be negative").optional(),
  pue: z.union([constantPue, learnedPue]).optional(),
  usage: z.enum(["metrics-server", "prometheus", "kubelet"]).optional(),
  nodeLabel: z
    .string()
    .regex(/^[A-Za-z_]\w*$/, "a label's name is letters, digits and _")
    .optional(),
};

export const energySections = {
  meters: section(namedEntries(ownName, section(z.looseObject(meterKeys)))),
  services: section(namedEntries(ownName, section(service))),
  energy: section(
    mapping({
      ...siteKeys,
      /** By the name of the environment. */
      clusters: namedEntries(z.string(), section(mapping(siteKeys))).optional(),
      currency: filledText.optional(),
      /** What counts first for a run that may wait in its window. */
      prefer: z.enum(["cheapest", "cleanest"]).default("cheapest"),
      curves: z.array(curve).default([]),
      window: positiveDuration
        .refine((ms) => ms >= 1000 && 300_000 % ms === 0, "use 1s to 5m, and a length that divides 5m evenly")
        .prefault("1m"),
      // These two may hold secrets, so they are read as a plugin's options are.
      prometheus: z.unknown().optional(),
      pushgateway: z.unknown().optional(),
    }),
  ),
};

export type EnergySections = z.output<z.ZodObject<typeof energySections>>;
export type CurveSpec = z.output<typeof curve>;
export type SiteSpec = z.output<z.ZodObject<typeof siteKeys>>;
export type LearnedPueSpec = z.output<typeof learnedPue>;
export type ServiceSpec = z.output<typeof service> & { name: string; environment: string };
