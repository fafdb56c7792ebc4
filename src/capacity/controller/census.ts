// From what is observed to the groups and members that the planner works with.
import { formatDuration } from "../../formats/duration.ts";
import type { Group, Member } from "../planner/situation.ts";
import { horizonsOf } from "./boot-time.ts";
import { countNodes, type NodeCounts, whyUnhealthy } from "./health.ts";
import type { Observation } from "./observation.ts";
import { Hardware } from "./power/hardware.ts";
import type { Machine, Roster } from "./roster.ts";
import { Templates } from "./templates.ts";

const NO_MAXIMUM = 1_000_000;

export interface Entry extends Roster {
  group: Group;
  counts: NodeCounts;
  unhealthy: string | undefined;
  warnings: string[];
}

export interface Census {
  entries: Entry[];
  members: Member[];
  /** Of all nodes. */
  counts: NodeCounts;
  /** Nodes that no group owns have no say in this. */
  unhealthy: string | undefined;
}

export function takeCensus(
  observation: Observation,
  rosters: readonly Roster[],
  strays: readonly Machine[],
): Census {
  const templates = new Templates(observation);
  const hardware = new Hardware(
    observation,
    rosters.flatMap(({ listed }) => listed ?? []),
  );
  const entries = rosters.map((roster) => entryOf(observation, roster, templates, hardware));
  const owned = entries.flatMap(({ machines }) => machines);
  const unregistered = entries.flatMap((entry) => entry.unregistered.map(({ history }) => history));
  return {
    entries,
    members: [
      ...entries.flatMap(({ machines, group }) =>
        machines.map(({ node, condition, listed }) => ({
          node,
          condition,
          group,
          physical: listed && hardware.memberOf(listed),
        })),
      ),
      ...strays.map(({ node, condition }) => ({ node, condition, group: undefined })),
    ],
    counts: countNodes([...owned, ...strays], unregistered),
    unhealthy: whyUnhealthy(countNodes(owned, unregistered), observation.settings),
  };
}

/** Capacity that has no instance yet. */
export function unfilledIn({ provided }: Roster): number {
  return provided
    ? Math.max(0, provided.target - provided.instances.filter(({ state }) => state !== "stopping").length)
    : 0;
}

export function backoffLeft({ memory: { backoff } }: Roster, now: number): number {
  return backoff ? Math.max(0, backoff.at + backoff.forMs - now) : 0;
}

function entryOf(observation: Observation, roster: Roster, templates: Templates, hardware: Hardware): Entry {
  const { settings, underway, now } = observation;
  const { name, spec, provided, memory, machines, unregistered, listed } = roster;
  const { template, lesson, zones, warnings } = listed
    ? hardware.outlookOf(listed)
    : templates.outlookOf(roster);
  const counts = countNodes(
    machines,
    unregistered.map(({ history }) => history),
  );
  const unhealthy = whyUnhealthy(counts, settings);
  const present = machines.filter(({ condition }) => condition !== "gone").length;
  const asked = underway.flatMap((action) =>
    action.type === "grow" && action.group === name ? [action.to] : [],
  );
  const sleepers = listed && hardware.sleepersAmong(listed);
  // A physical machine that is on but of no use takes nothing from the maximum, and counts for no minimum.
  const target = sleepers ? present + sleepers.filter(({ isComing }) => isComing).length : provided?.target;
  const size = Math.max(target ?? present, ...asked);
  const booting = unregistered.filter(({ history }) => !history.isOverdue && !history.isLost);
  const unfilled = memory.givenUp ? 0 : Math.max(0, size - present - unregistered.length);
  const isUnknown = observation.provided !== undefined && !provided;

  const whyUnavailable = (): string | undefined => {
    if (isUnknown) return "no provider knows this group";
    if (!template && !listed)
      return `what its nodes offer is not known; ${provided?.template.remedy ?? "give it a template with cpu and memory"}`;
    if (backoffLeft(roster, now) > 0)
      return `it is backed off for ${formatDuration(memory.backoff?.forMs ?? 0)}: ${memory.backoff?.message}`;
    return size === 0 && !settings.scaleUpFromZero ? "scale-up from zero is switched off" : unhealthy;
  };
  const group: Group = {
    name,
    // What is written narrows the provider's own bounds, and cannot widen them.
    min: isUnknown ? size : Math.max(spec?.min ?? 0, provided?.min ?? 0),
    max: Math.min(spec?.max ?? NO_MAXIMUM, provided?.max ?? NO_MAXIMUM),
    size,
    coming: booting.length + unfilled,
    comingZones: booting.flatMap(({ instance }) =>
      zones.filter((zone) => instance.providerId?.includes(`/${zone}/`)),
    ),
    template,
    unavailable: whyUnavailable(),
    lesson,
    zones,
    ownLabels: Object.keys(spec?.selector ?? {}),
    pricePerHour: spec?.pricePerHour ?? provided?.pricePerHour,
    watts: spec?.watts ?? provided?.watts,
    keepsNodes: provided?.keepsNodes ?? false,
    ...horizonsOf(observation, roster),
    scaleDown: provided?.scaleDown ?? {},
    sleepers,
  };
  const blind = isUnknown || !(template ?? listed) ? [group.unavailable ?? ""] : [];
  if (settings.expander.includes("price") && group.pricePerHour === undefined && !listed)
    warnings.push("it has no price, so the price expander takes it last");
  return {
    ...roster,
    group,
    counts,
    unhealthy,
    warnings: [...blind, ...(provided?.warnings ?? []), ...warnings],
  };
}
