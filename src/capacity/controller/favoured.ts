// Where a job's Pod does least harm: on a busy, efficient node that stays, so that the others can empty.
import type { ExpectedDemand, FavouredNode } from "../../contracts/demand.ts";
import { standInFor } from "../planner/expected.ts";
import { NodeFilter } from "../planner/model/node-filter.ts";
import type { Plan } from "../planner/plan.ts";
import type { Node } from "../snapshot/node.ts";
import { addTo, type Resources } from "../snapshot/resources.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";

/** The scheduler's own liking for an empty node outweighs any smaller step than a half. */
const WEIGHTS = [100, 45, 20, 9, 4, 2, 1];
const MOST_FAVOURED = 28;
const LEAST_ROOM = 0.02;

/** A node that is in service and is to stay. */
export interface Host {
  node: Node;
  requested: Resources;
}

/** In the order in which the plan would fill them. */
export function hostsIn({ kept }: Plan, { nodes, pods }: Snapshot): Host[] {
  const hosts = new Map<string | undefined, { node: Node; requested: Record<string, number> }>();
  for (const { node: name, surplus } of kept) {
    const node = nodes.get(name);
    if (node?.ready && !node.drain && !node.cordoned && !surplus) hosts.set(name, { node, requested: {} });
  }
  for (const { nodeName, requests } of pods.values()) {
    const host = hosts.get(nodeName);
    if (host) addTo(host.requested, requests);
  }
  return [...hosts.values()];
}

export function favouredAmong(hosts: readonly Host[]): FavouredNode[] {
  const roomy = hosts
    .filter(({ node, requested: { cpu = 0 } }) => cpu < (node.allocatable.cpu ?? 0) * (1 - LEAST_ROOM))
    .slice(0, MOST_FAVOURED);
  const perWeight = Math.max(1, roomy.length / WEIGHTS.length);
  return roomy.map(({ node }, rank) => ({
    name: node.name,
    weight: WEIGHTS[Math.floor(rank / perWeight)] ?? 1,
  }));
}

/** A node that is on anyway, and has room for one such Pod. */
export function hostFor(hosts: readonly Host[], demand: ExpectedDemand): string | undefined {
  const { rules, requests } = standInFor(demand);
  const filter = new NodeFilter(0, rules, []);
  return hosts.find(
    ({ node, requested }) =>
      !filter.whyNot(node) &&
      Object.entries(requests).every(
        ([name, amount]) => amount === 0 || (requested[name] ?? 0) + amount <= (node.allocatable[name] ?? 0),
      ),
  )?.node.name;
}
