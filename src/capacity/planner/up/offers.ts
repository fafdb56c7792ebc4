import { HOSTNAME, labelsOf } from "../../snapshot/selectors.ts";
import type { Cluster } from "../model/cluster.ts";
import type { Shape, Shapes } from "../model/shapes.ts";
import { addScaled, fits, type Profile, type Site, type Tenant } from "../model/site.ts";
import type { Group, Sleeper, Template } from "../situation.ts";

/** A new node of one group, in one zone. */
export interface Offer {
  group: Group;
  template: Template;
  profile: Profile;
  capacity: readonly number[];
  daemons: Tenant[];
  /** What is left for other Pods. */
  room: readonly number[];
  /** Where it is one physical machine. */
  sleeper?: Sleeper;
}

export function offersOf(group: Group, shapes: Shapes, daemonSets: readonly Tenant[]): Offer[] {
  const { template, zones } = group;
  if (!template) return [];
  return (zones.length > 0 ? zones.map((zone) => template.zoneLabels[zone]) : [{}]).map((zoned) => {
    const labels = labelsOf(template.labels, zoned, { [HOSTNAME]: "a new node" });
    return { group, ...emptyNode(template, { name: "", labels }, shapes, daemonSets) };
  });
}

export function emptyNode(
  template: Template,
  identity: Pick<Profile, "name" | "labels">,
  shapes: Shapes,
  daemonSets: readonly Tenant[],
): Omit<Offer, "group"> {
  const capacity = addScaled(
    shapes.capacityOf(template.allocatable, template.attachLimits),
    shapes.sizeOf(template.reserved),
    -1,
  );
  const profile = { ...identity, taints: template.taints, cordoned: false };
  const room = [...capacity];
  const daemons = daemonSets.filter(({ shape }) => {
    const runs = !shape.filter.whyNot(profile) && fits(shape.size, room);
    if (runs) addScaled(room, shape.size, -1);
    return runs;
  });
  return { template, profile, capacity, daemons, room };
}

/** Whether an empty node would do, leaving other Pods aside. */
export function suits({ profile, room }: Offer, shape: Shape): boolean {
  return !shape.obstacle && !shape.filter.whyNot(profile) && fits(shape.size, room);
}

export function addNode(cluster: Cluster, { group, profile, capacity, daemons }: Offer): Site {
  const site = cluster.add(profile.name || `new ${group.name} #${cluster.sites.length}`, profile, capacity);
  for (const daemon of daemons) cluster.put(daemon, site);
  return site;
}

/** What runs on a new node besides the DaemonSets' Pods, which `addNode` put there first. */
export function guestsOn({ tenants }: Site, { daemons }: Offer): Tenant[] {
  return tenants.slice(daemons.length);
}
