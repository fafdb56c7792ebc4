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

/** By how much the time limits outlast the slowest machine. */
const MARGIN_MS = 300_000;

export function autoscalerOf(policy: Policy, scenario: Scenario): AutoscalerSetup | undefined {
  if (policy === "hpa-only") return undefined;
  const { settings, rules, ...setup } = usualSetupOf(policy, scenario);
  // An operator would raise these, or slow machines would be given up as broken.
  const enoughFor = (key: "bootTime" | "stopTime", limit: number): number =>
    Math.max(limit, ...scenario.nodes.map((node) => node[key] + MARGIN_MS));
  return {
    ...setup,
    settings: { ...settings, maxNodeProvisionTime: enoughFor("bootTime", settings.maxNodeProvisionTime) },
    rules: { ...rules, shutdownTime: enoughFor("stopTime", rules.shutdownTime) },
  };
}

function usualSetupOf(policy: Policy, { minNodes, autoscaler, power }: Scenario): AutoscalerSetup {
  if (policy === "ebbtide")
    return { minNodes, settings: autoscaler, rules: { ...DEFAULT_RULES, ...power }, knowsCurves: true };
  const settings = z
    .object(settingsShape)
    .parse({ ...CLUSTER_AUTOSCALER_DEFAULTS, closeSurplusNodes: false });
  return { minNodes, settings, rules: UNGUARDED, knowsCurves: false };
}
