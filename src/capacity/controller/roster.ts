// Matches nodes to groups and instances, and says what condition each is in.
import type { Instance, ProviderGroup } from "../../contracts/provider.ts";
import { remember } from "../../formats/maps.ts";
import type { GroupSpec } from "../group-schema.ts";
import type { Member } from "../planner/situation.ts";
import { isDown } from "../snapshot/drain-mark.ts";
import type { Node } from "../snapshot/node.ts";
import { resourcesOf } from "../snapshot/resources.ts";
import { equalTo, selects } from "../snapshot/selectors.ts";
import { noteBoot } from "./boot-time.ts";
import { type GroupMemory, type InstanceMemory, type Memory, newGroupMemory } from "./memory.ts";
import type { Observation } from "./observation.ts";
import { type Listed, listMachines } from "./power/listed.ts";
import { lackOf } from "./readiness.ts";

export interface Machine {
  node: Node;
  condition: Member["condition"];
  lacksGpu: boolean;
  instance?: Instance;
  history?: InstanceMemory;
  listed?: Listed;
}

export interface Roster {
  name: string;
  spec: GroupSpec | undefined;
  provided: ProviderGroup | undefined;
  memory: GroupMemory;
  machines: Machine[];
  /** Instances that have no Node. */
  unregistered: { instance: Instance; history: InstanceMemory }[];
  /** Only a group of physical machines has these. */
  listed?: Listed[];
}

export function takeRoll(observation: Observation, memory: Memory): { rosters: Roster[]; strays: Machine[] } {
  const { specs, provided, snapshot, now } = observation;
  const names = new Set([...specs, ...(provided ?? [])].map(({ name }) => name));
  for (const name of memory.groups.keys()) if (!names.has(name)) memory.groups.delete(name);
  const left = new Map(snapshot.nodes);
  const byProviderId = new Map(
    [...left.values()].flatMap((node) => (node.providerId ? [[node.providerId, node]] : [])),
  );

  const rosters = [...names].map((name): Roster => {
    const roster: Roster = {
      name,
      spec: specs.find((spec) => spec.name === name),
      provided: provided?.find((group) => group.name === name),
      memory: remember(memory.groups, name, newGroupMemory),
      machines: [],
      unregistered: [],
    };
    if (roster.provided?.machines) {
      roster.listed = listMachines(observation, memory, roster);
      for (const listed of roster.listed) {
        const { node, condition, lack } = listed;
        if (node && left.delete(node.name))
          roster.machines.push({ node, condition, lacksGpu: lack === "gpu", listed });
      }
      return roster;
    }
    const histories = new Map<string, InstanceMemory>();
    for (const instance of roster.provided?.instances ?? []) {
      const node = byProviderId.get(instance.providerId ?? "") ?? left.get(instance.nodeName ?? "");
      const known = roster.memory.instances.get(instance.id);
      const history: InstanceMemory =
        known?.hasJoined && !node
          ? { seenAt: now, isNew: false, isLost: true }
          : (known ?? { seenAt: now, isNew: roster.memory.hasBeenSeen });
      if (instance.state !== "stopping") histories.set(instance.id, history);
      if (node && left.delete(node.name))
        roster.machines.push(machineOf(observation, node, roster, { instance, history }));
      else if (instance.state !== "stopping") roster.unregistered.push({ instance, history });
    }
    roster.memory.instances = histories;
    roster.memory.hasBeenSeen = true;
    return roster;
  });

  // Where two selectors match, the narrower one has the node.
  const bySelector = rosters
    .flatMap((roster) => (roster.spec?.selector ? [{ roster, selector: equalTo(roster.spec.selector) }] : []))
    .sort((a, b) => b.selector.length - a.selector.length);
  const strays: Machine[] = [];
  for (const node of left.values()) {
    const { roster } = bySelector.find(({ selector }) => selects(selector, node.labels)) ?? {};
    const isOff = isDown(node.drain) || (roster?.provided !== undefined && !node.ready);
    if (isOff || (provided && node.drain?.phase === "removing"))
      (roster?.machines ?? strays).push({ node, condition: "gone", lacksGpu: false });
    // A provider's list is the last word on what is in its group.
    else if (roster && !roster.provided) roster.machines.push(machineOf(observation, node, roster));
    else strays.push(machineOf(observation, node, undefined));
  }
  return { rosters, strays };
}

function machineOf(
  { now, settings }: Observation,
  node: Node,
  roster: Roster | undefined,
  { instance, history }: Pick<Machine, "instance" | "history"> = {},
): Machine {
  if (instance?.state === "stopping") return { node, instance, condition: "gone", lacksGpu: false };
  const promised = resourcesOf({
    ...roster?.provided?.template.resources,
    ...roster?.spec?.template.allocatable,
  });
  const lack = lackOf(node, promised, settings);
  // A machine that was switched on again has an old Node, which may even look Ready still.
  const isReturning = isDown(node.drain);
  const isBooting = history?.isNew || isReturning || instance?.state === "starting";
  const startedAt = (isBooting ? history?.seenAt : node.createdAt) ?? now;
  const isYoung = now - startedAt < settings.maxNodeProvisionTime && !history?.hasJoined;
  const isUp = !isReturning && (lack === undefined || (lack === "device" && !isYoung));
  if (history) history.firstTaints ??= node.taints.map(({ key }) => key);
  if (history && isUp && !history.hasJoined) {
    history.hasJoined = true;
    if (history.isNew && roster) roster.memory.joinedAt = now;
    if (history.isNew && roster && !history.isOverdue) noteBoot(roster.memory, now - history.seenAt);
  }
  return {
    node,
    instance,
    history,
    lacksGpu: lack === "gpu",
    condition: isUp ? "ready" : isYoung ? "starting" : "unready",
  };
}
