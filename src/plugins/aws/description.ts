import type { NodeTemplate, ProviderGroup } from "../../contracts/provider.ts";
import { digestOf } from "../../formats/digest.ts";
import type { Details } from "./details.ts";
import { launchFailure } from "./launch-failure.ts";
import type { Answer } from "./lookup.ts";
import { type Machine, machineOf } from "./machine.ts";
import { type Managed, managedOf } from "./managed-group.ts";
import { filled, isSuspended, type ScalingGroup, whyFrozen } from "./scaling-group.ts";
import { type Declared, readTags, TEMPLATE_TAG } from "./tags.ts";

// Keeps the first read of a large account under AWS's rate limits.
const AT_ONCE = 8;

export interface Surroundings {
  details: Details;
  region: string;
  clusterName: string | undefined;
}

export interface Description {
  group: ProviderGroup;
  deniedRights: string[];
}

export async function describeAll(groups: ScalingGroup[], around: Surroundings): Promise<Description[]> {
  const described: Description[] = [];
  for (let start = 0; start < groups.length; start += AT_ONCE) {
    const batch = groups.slice(start, start + AT_ONCE);
    described.push(...(await Promise.all(batch.map((group) => describe(group, around)))));
  }
  return described;
}

async function describe(group: ScalingGroup, around: Surroundings): Promise<Description> {
  const { details, clusterName, region } = around;
  const frozen = whyFrozen(group);
  const present = filled(group);
  const none: Answer<never> = {};
  const [machine, managed, activities] = await Promise.all([
    machineOf(group.raw, details),
    managedOf(group, details, clusterName),
    !frozen && group.desired > present ? details.activities.get(group.name) : none,
  ]);
  const declared = readTags(new Map([...group.tags, ...managed.tags]));
  const zones = (group.raw.AvailabilityZones ?? []).toSorted();
  const problems = [machine, managed, activities].flatMap(({ problem }) => problem ?? []);
  const warnings = [
    ...(frozen ? [`it is not scaled: ${frozen}`] : []),
    ...(isSuspended(group, "Launch") ? ["it cannot grow: its Launch process is suspended"] : []),
    ...declared.warnings,
    // An older policy is no fault of a group. `diagnose` reports it.
    ...problems.filter(({ deniedRight }) => !deniedRight).map(({ message }) => message),
  ];
  return {
    deniedRights: problems.flatMap(({ deniedRight }) => deniedRight ?? []),
    group: {
      name: group.name,
      min: frozen ? present : group.min,
      max: frozen ? present : group.max,
      target: frozen ? present : group.desired,
      instances: group.instances,
      template: templateOf(machine, managed, declared, placeLabels(region, zones)),
      zones,
      pricePerHour: declared.pricePerHour,
      watts: declared.watts,
      scaleDown: declared.scaleDown,
      failure: launchFailure(activities.value ?? []),
      warnings,
    },
  };
}

function placeLabels(region: string, [zone, ...others]: string[]): Record<string, string> {
  const labels: Record<string, string> = { "topology.kubernetes.io/region": region };
  // Many EBS volumes name their zone by this label.
  if (zone && others.length === 0) labels["topology.ebs.csi.aws.com/zone"] = zone;
  return labels;
}

function templateOf(
  machine: Machine,
  managed: Managed,
  declared: Declared,
  place: Record<string, string>,
): NodeTemplate {
  const taints = new Map(
    [...declared.taints, ...managed.taints].map((taint) => [`${taint.key}:${taint.effect}`, taint]),
  );
  const template: NodeTemplate = {
    resources: { ...machine.resources, ...declared.resources },
    // EKS really sets its labels, where a tag only claims them.
    labels: {
      "kubernetes.io/os": "linux",
      ...place,
      ...machine.labels,
      ...declared.labels,
      ...managed.labels,
    },
    // AWS gives tags in no fixed order, and the version must not follow that.
    taints: [...taints].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, taint]) => taint),
  };
  return { ...template, version: digestOf([template, machine.source]), remedy: remedyFor(template, machine) };
}

function remedyFor({ resources }: NodeTemplate, { problem }: Machine): string | undefined {
  const missing = ["cpu", "memory"].filter((name) => resources[name] === undefined);
  if (missing.length === 0) return undefined;
  const tagging = `tag the group with ${missing.map((name) => `${TEMPLATE_TAG}resources/${name}`).join(" and ")}`;
  return problem?.deniedRight ? `grant ${problem.deniedRight}, or ${tagging}` : tagging;
}
