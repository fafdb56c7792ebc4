// The autoscaler's settings. Each is a key in the configuration and, in kebab case, a flag.
import * as z from "zod";
import { parseDuration } from "../formats/duration.ts";
import { decimal, filledText, flag, oneOrMore, type Reader, readBy, wholeNumber } from "../formats/fields.ts";
import { parseGoDuration } from "../formats/go-duration.ts";
import { suggest } from "../formats/suggestion.ts";

const EXPANDERS = [
  "least-cost",
  "least-waste",
  "least-nodes",
  "most-pods",
  "price",
  "priority",
  "random",
] as const;
export type Expander = (typeof EXPANDERS)[number];

export interface Range {
  min: number;
  max: number;
}

export const readTime: Reader<number> = (typed) => {
  const value = parseDuration(typed) ?? parseGoDuration(typed);
  return value === undefined
    ? { error: `"${typed}" is not a duration; write it like 90s or 10m` }
    : { value };
};

const readExpanders: Reader<Expander[]> = (typed) => {
  const names = typed.split(",").map((name) => name.trim());
  const unknown = names.find((name) => !EXPANDERS.includes(name as Expander));
  if (unknown !== undefined)
    return { error: `there is no expander "${unknown}"; ${suggest(unknown, EXPANDERS)}` };
  if (new Set(names).size < names.length) return { error: "an expander is named twice" };
  if (names.slice(0, -1).includes("least-cost"))
    return { error: "least-cost decides all, so it must come last" };
  return { value: names as Expander[] };
};

export const readRange: Reader<Range> = (typed) => {
  const [, min, max] = /^(\d{1,12}):(\d{1,12})$/.exec(typed)?.map(Number) ?? [];
  if (min === undefined || max === undefined) return { error: `"${typed}" is not MIN:MAX` };
  return min <= max ? { value: { min, max } } : { error: `in "${typed}", MIN is more than MAX` };
};

const readGpuRange: Reader<Range & { type: string }> = (typed) => {
  const [, type, rest = ""] = /^([^:]+):(.*:.*)$/.exec(typed) ?? [];
  if (type === undefined) return { error: `"${typed}" is not TYPE:MIN:MAX` };
  const range = readRange(rest);
  return range.error === undefined ? { value: { type, ...range.value } } : range;
};

const time = readBy(readTime);
const pause = time.refine((ms) => ms > 0, "this must be longer than zero");
const count = wholeNumber(0, 1e9);
const share = decimal(1);
const list = <T>(item: z.ZodType<T>) => oneOrMore(item).default([]);

export const settingsShape = {
  expander: readBy(readExpanders).prefault("least-cost"),
  scanInterval: pause.prefault("10s"),
  /** Until a node of the group has been seen to start. */
  bootTime: time.prefault("5m"),
  newPodScaleUpDelay: time.prefault("0"),
  expendablePodsPriorityCutoff: wholeNumber(-(2 ** 31), 2 ** 31).default(-10),
  balanceSimilarNodeGroups: flag.default(true),
  balancingIgnoreLabel: list(filledText),
  balancingLabel: list(filledText),
  scaleUpFromZero: flag.default(true),
  enforceNodeGroupMinSize: flag.default(false),
  /** For this and the next, 0 means no limit. */
  maxNodesTotal: count.default(0),
  maxNodesPerScaleup: count.default(0),
  coresTotal: readBy(readRange).optional(),
  /** In GiB. */
  memoryTotal: readBy(readRange).optional(),
  gpuTotal: list(readBy(readGpuRange)),

  scaleDownEnabled: flag.default(true),
  scaleDownUnreadyEnabled: flag.default(true),
  scaleDownUnneededTime: time.prefault("10m"),
  scaleDownUnreadyTime: time.prefault("20m"),
  scaleDownUtilizationThreshold: share.default(0.5),
  scaleDownGpuUtilizationThreshold: share.default(0.5),
  ignoreDaemonsetsUtilization: flag.default(false),
  ignoreMirrorPodsUtilization: flag.default(false),
  scaleDownDelayAfterAdd: time.prefault("10m"),
  scaleDownDelayAfterDelete: time.prefault("0"),
  scaleDownDelayAfterFailure: time.prefault("3m"),
  scaleDownDelayTypeLocal: flag.default(true),
  skipNodesWithSystemPods: flag.default(true),
  skipNodesWithLocalStorage: flag.default(true),
  skipNodesWithCustomControllerPods: flag.default(true),
  /** Spelt as cluster-autoscaler spells it. */
  blockingSystemPodDistruptionTimeout: time.prefault("1h"),
  maxScaleDownParallelism: wholeNumber(1, 1e9).default(10),
  maxDrainParallelism: wholeNumber(1, 1e9).default(1),
  maxBulkSoftTaintCount: count.default(10),
  maxGracefulTerminationSec: count.default(600),
  maxPodEvictionTime: time.prefault("2m"),
  evictInTurns: flag.default(false),
  /** Of a workload's Pods, how many a drain leaves unready at once. */
  maxEvictedShare: share.default(0.1),
  daemonsetEvictionForEmptyNodes: flag.default(false),
  daemonsetEvictionForOccupiedNodes: flag.default(true),
  cordonNodeBeforeTerminating: flag.default(true),
  nodeDeleteDelayAfterTaint: time.prefault("5s"),
  closeSurplusNodes: flag.default(true),
  replaceNodes: flag.default(false),
  replaceMinSaving: share.default(0.1),
  replaceMaxShare: share.default(0.1),
  /** For listed machines that have a power curve. */
  saveWatts: flag.default(true),
  replacePayback: time.prefault("1h"),

  maxNodeProvisionTime: pause.prefault("15m"),
  okTotalUnreadyCount: count.default(3),
  maxTotalUnreadyPercentage: decimal(100).default(45),
  initialNodeGroupBackoffDuration: time.prefault("5m"),
  maxNodeGroupBackoffDuration: time.prefault("30m"),
  nodeGroupBackoffResetTimeout: time.prefault("3h"),
  startupTaint: list(filledText),
  statusTaint: list(filledText),
  ignoreTaint: list(filledText),

  namespace: filledText.default("kube-system"),
  leaderElect: flag.default(true),
  leaderElectResourceName: filledText.default("cluster-autoscaler"),
  leaderElectLeaseDuration: pause.prefault("15s"),
  leaderElectRenewDeadline: pause.prefault("10s"),
  leaderElectRetryPeriod: pause.prefault("2s"),
  writeStatusConfigmap: flag.default(true),
  statusConfigMapName: filledText.default("cluster-autoscaler-status"),
};

export type Settings = z.output<z.ZodObject<typeof settingsShape>>;

/** Where `ebbtide autoscale` starts from other values, as they would be written. */
export const CLUSTER_AUTOSCALER_DEFAULTS = {
  expander: "least-waste",
  balanceSimilarNodeGroups: false,
  maxNodesPerScaleup: 1000,
  scaleDownDelayTypeLocal: false,
  evictInTurns: true,
  maxEvictedShare: "1",
  saveWatts: false,
} satisfies Partial<Record<keyof Settings, unknown>>;

export function checkSettings(settings: Settings, context: z.RefinementCtx): void {
  const refuse = (key: keyof Settings, message: string): void =>
    context.addIssue({ code: "custom", path: [key], message });
  if (settings.leaderElectRenewDeadline >= settings.leaderElectLeaseDuration)
    refuse("leaderElectRenewDeadline", "this must be shorter than the lease's duration");
  if (settings.leaderElectRetryPeriod >= settings.leaderElectRenewDeadline)
    refuse("leaderElectRetryPeriod", "this must be shorter than the deadline for renewing");
  if (settings.balancingLabel.length > 0 && settings.balancingIgnoreLabel.length > 0)
    refuse("balancingLabel", "name the labels to compare or those to ignore, not both");
}
