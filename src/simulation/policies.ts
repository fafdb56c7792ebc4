import * as z from "zod";
import { CLUSTER_AUTOSCALER_DEFAULTS, settingsShape } from "../capacity/settings.ts";
import { DEFAULT_RULES } from "../plugins/metal/options.ts";
import type { AutoscalerSetup } from "./drivers/autoscaler.ts";
import type { Scenario } from "./scenario/scenario.ts";

export const POLICIES = ["hpa-only", "reactive", "ebbtide"] as const;
export type Policy = (typeof POLICIES)[number];

/** cluster-autoscaler knows no power curve, and spares no machine its power cycles. */
const UNGUARDED = {
  ...DEFAULT_RULES,
  minOnTime: 0,
  minOffTime: 0,
  maxStartsPerDay: Infinity,
  startInterval: 0,
};

export function autoscalerOf(
  policy: Policy,
  { minNodes, autoscaler, power }: Scenario,
): AutoscalerSetup | undefined {
  if (policy === "hpa-only") return undefined;
  if (policy === "ebbtide")
    return { minNodes, settings: autoscaler, rules: { ...DEFAULT_RULES, ...power }, knowsCurves: true };
  const settings = z
    .object(settingsShape)
    .parse({ ...CLUSTER_AUTOSCALER_DEFAULTS, closeSurplusNodes: false });
  return { minNodes, settings, rules: UNGUARDED, knowsCurves: false };
}
