import type { GroupScaleDown, Taint } from "../../contracts/provider.ts";
import { parseGoDuration } from "../../formats/go-duration.ts";
import { parseQuantity } from "../../formats/quantity.ts";

export const TEMPLATE_TAG = "k8s.io/cluster-autoscaler/node-template/";

/** What a group's tags declare. */
export interface Declared {
  labels: Record<string, string>;
  taints: Taint[];
  resources: Record<string, number>;
  scaleDown: GroupScaleDown;
  pricePerHour?: number;
  watts?: number;
  warnings: string[];
}

interface Form<T> {
  read: (text: string) => T | undefined;
  hint: string;
}

const amount: Form<number> = {
  read: (text) => (/^(\d+\.?\d*|\.\d+)$/.test(text) ? Number(text) : undefined),
  hint: "a number like 0.5",
};
const fraction: Form<number> = {
  read: (text) => (Number(text) <= 1 ? amount.read(text) : undefined),
  hint: "a number from 0 to 1",
};
const time: Form<number> = { read: parseGoDuration, hint: "a duration like 10m0s" };
const quantity: Form<number> = { read: parseQuantity, hint: "a quantity like 4 or 16Gi" };
const truth: Form<boolean> = {
  read: (text) => (/^(1|t|true|0|f|false)$/i.test(text) ? /^[1t]/i.test(text) : undefined),
  hint: "true or false",
};
const taint: Form<Omit<Taint, "key">> = {
  read: (text) => {
    const [, value, effect] = /^([^:]*):(NoSchedule|PreferNoSchedule|NoExecute)$/.exec(text) ?? [];
    return effect ? { ...(value ? { value } : {}), effect: effect as Taint["effect"] } : undefined;
  },
  hint: "VALUE:EFFECT, like true:NoSchedule or :NoExecute",
};

const OPTIONS: Record<keyof GroupScaleDown, Form<number | boolean>> = {
  scaleDownUtilizationThreshold: fraction,
  scaleDownGpuUtilizationThreshold: fraction,
  scaleDownUnneededTime: time,
  scaleDownUnreadyTime: time,
  ignoreDaemonsetsUtilization: truth,
};

export function readTags(tags: Iterable<[string, string]>): Declared {
  const declared: Declared = { labels: {}, taints: [], resources: {}, scaleDown: {}, warnings: [] };
  for (const [key, text] of tags) {
    const problem = readTag(key, text, declared);
    if (problem) declared.warnings.push(`the tag ${key}=${text} is ignored: ${problem}`);
  }
  return declared;
}

/** Adds the tag to `into`, or says what is wrong with it. */
function readTag(key: string, text: string, into: Declared): string | undefined {
  const take = <T>({ read, hint }: Form<T>, keep: (value: T) => void): string | undefined => {
    const value = read(text.trim());
    if (value === undefined) return `write ${hint}`;
    keep(value);
    return undefined;
  };
  if (key === "ebbtide/price-per-hour") return take(amount, (value) => (into.pricePerHour = value));
  if (key === "ebbtide/watts") return take(amount, (value) => (into.watts = value));
  if (!key.startsWith(TEMPLATE_TAG)) return undefined;

  const [, kind, name = ""] = /^([^/]+)\/(.+)$/.exec(key.slice(TEMPLATE_TAG.length)) ?? [];
  if (kind === "taint") return take(taint, (value) => into.taints.push({ key: name, ...value }));
  if (kind === "resources") return take(quantity, (value) => (into.resources[name] = value));
  if (kind === "label") {
    into.labels[name] = text;
    return undefined;
  }
  if (kind !== "autoscaling-options")
    return "expected label/KEY, taint/KEY, resources/NAME or autoscaling-options/NAME after node-template/";
  const [option, form] = Object.entries(OPTIONS).find(([known]) => known.toLowerCase() === name) ?? [];
  if (!option || !form) return `the options are ${Object.keys(OPTIONS).join(", ").toLowerCase()}`;
  return take(form, (value) => Object.assign(into.scaleDown, { [option]: value }));
}
