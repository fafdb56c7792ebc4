import type { Settings } from "../../settings.ts";
import type { Resources } from "../../snapshot/resources.ts";
import { EBS_ZONE, HOSTNAME, REGION, ZONE } from "../../snapshot/selectors.ts";
import type { Offer } from "./offers.ts";

const NAMING_LABELS = [
  HOSTNAME,
  ZONE,
  REGION,
  EBS_ZONE,
  "failure-domain.beta.kubernetes.io/zone",
  "failure-domain.beta.kubernetes.io/region",
  "topology.k8s.aws/zone-id",
  "alpha.eksctl.io/instance-id",
  "alpha.eksctl.io/nodegroup-name",
  "eks.amazonaws.com/nodegroup",
  "eks.amazonaws.com/nodegroup-image",
  "eks.amazonaws.com/sourceLaunchTemplateId",
  "eks.amazonaws.com/sourceLaunchTemplateVersion",
  "k8s.amazonaws.com/eniConfig",
  "kops.k8s.io/instancegroup",
  "lifecycle",
];

/** As cluster-autoscaler judges it, but labels that only serve as a group's selector do not count. */
export function areSimilar(a: Offer, b: Offer, { balancingLabel, balancingIgnoreLabel }: Settings): boolean {
  const [ours, theirs] = [a.template, b.template];
  const same = (key: string): boolean => ours.labels[key] === theirs.labels[key];
  if (balancingLabel.length > 0)
    return balancingLabel.every((key) => ours.labels[key] !== undefined && same(key));
  const ignored = new Set([
    ...NAMING_LABELS,
    ...balancingIgnoreLabel,
    ...a.group.ownLabels,
    ...b.group.ownLabels,
  ]);
  return (
    allNear(ours.capacity, theirs.capacity, (name) => (name === "memory" ? 0.015 : 0)) &&
    allNear(ours.allocatable, theirs.allocatable, () => 0.05) &&
    a.room.every((amount, index) => near(amount, b.room[index] ?? 0, 0.05)) &&
    Object.keys({ ...ours.labels, ...theirs.labels }).every((key) => ignored.has(key) || same(key))
  );
}

function allNear(a: Resources, b: Resources, tolerance: (name: string) => number): boolean {
  return Object.keys({ ...a, ...b }).every((name) => near(a[name] ?? 0, b[name] ?? 0, tolerance(name)));
}

function near(a: number, b: number, tolerance: number): boolean {
  return Math.abs(a - b) <= tolerance * Math.max(a, b);
}
