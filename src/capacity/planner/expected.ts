// From demand over time to the Pods that one plan makes room for.
import { LRUCache } from "lru-cache";
import type { ExpectedDemand } from "../../contracts/demand.ts";
import { groupBy } from "../../formats/maps.ts";
import { type Pod, readPod } from "../snapshot/pod.ts";
import { NodeFilter } from "./model/node-filter.ts";
import type { Group, Situation, Template } from "./situation.ts";

/** Only for comparing moments: as much memory as usually goes with a core. */
const BYTES_PER_MILLICORE = 2 ** 32 / 1000;

export interface Expected {
  pod: Pod;
  count: number;
  /** Nodes are started for it. Otherwise it only keeps those that are on. */
  isDue: boolean;
}

interface Stay {
  pod: Pod;
  count: number;
  from: number;
  until: number;
}

const standIns = new LRUCache<string, Pod>({ max: 5000 });

/** A Pod that stands for each of the expected ones. */
export function standInFor({ name, requests, nodeSelector, tolerations, nodeAffinity }: ExpectedDemand): Pod {
  const affinity = nodeAffinity && {
    nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: nodeAffinity } },
  };
  const spec = { containers: [{ resources: { requests } }], nodeSelector, tolerations, affinity };
  const key = JSON.stringify(spec);
  const pod = standIns.get(key) ?? (readPod({ metadata: { name, namespace: "(expected)" }, spec }) as Pod);
  standIns.set(key, pod);
  return { ...pod, key: name };
}

export function expectedIn(situation: Situation): Expected[] {
  const { now, demand, groups } = situation;
  const farthest = now + Math.max(0, ...groups.map(({ keepMs }) => keepMs));
  const stays = demand.flatMap((entry): Stay[] => {
    const { count, from = -Infinity, until = Infinity } = entry;
    return count > 0 && from <= farthest && until > now
      ? [{ pod: standInFor(entry), count, from, until }]
      : [];
  });
  // Only Pods that can use the same nodes can take turns in one room.
  const byRules = [...groupBy(stays, ({ pod }) => pod.rules).values()];
  const kinds = byRules.flatMap((alike) => [
    ...groupBy(alike, ({ pod }) => Object.keys(pod.requests).filter(isDevice).sort().join()).values(),
  ]);
  return kinds.flatMap((kind) => {
    const hosts = kind.every(({ from }) => from <= now) ? [] : hostsFor(kind, situation);
    const within = (key: "leadMs" | "keepMs"): Stay[] => {
      const end = now + Math.max(0, ...hosts.map((group) => group[key]));
      return busiestOf(kind.filter(({ from }) => from <= end));
    };
    const due = within("leadMs");
    return [
      ...due.map(({ pod, count }) => ({ pod, count, isDue: true })),
      ...beyond(within("keepMs"), due).map(({ pod, count }) => ({ pod, count, isDue: false })),
    ];
  });
}

function isDevice(resource: string): boolean {
  return resource.includes("/");
}

/** The plan may choose any of these, so the slowest decides. */
function hostsFor(kind: readonly Stay[], { groups, members }: Situation): Group[] {
  const { rules, requests } = (kind[0] as Stay).pod;
  const filter = new NodeFilter(0, rules, []);
  const takes = (template: Template | undefined): boolean =>
    template !== undefined &&
    !filter.whyNot({ name: "", cordoned: false, ...template }) &&
    Object.keys(requests).every((name) => !isDevice(name) || template.allocatable[name]);
  const hosts = groups.filter(
    (group) =>
      takes(group.template) ||
      group.sleepers?.some(({ template }) => takes(template)) ||
      members.some((member) => member.group === group && takes(member.physical?.template)),
  );
  // A template leaves out labels that differ among a group's nodes, such as their zone.
  return hosts.length > 0 ? hosts : groups;
}

/** Those that meet at the busiest moment, and one Pod of another moment that would not fit the room of any of them. */
function busiestOf(stays: readonly Stay[]): Stay[] {
  const changes = stays
    .flatMap(({ pod, count, from, until }) => [
      { at: from, by: count * bulkOf(pod) },
      { at: until, by: -count * bulkOf(pod) },
    ])
    .sort((a, b) => (a.at === b.at ? a.by - b.by : a.at - b.at));
  let [bulk, peak] = [0, { at: -Infinity, bulk: 0 }];
  for (const { at, by } of changes) if ((bulk += by) > peak.bulk) peak = { at, bulk };
  const meeting = stays.filter(({ from, until }) => from <= peak.at && peak.at < until);
  for (const resource of ["cpu", "memory"]) {
    const largest = (among: readonly Stay[]): Stay | undefined =>
      among.reduce<Stay | undefined>(
        (most, one) => (most && sizeOf(most) >= sizeOf(one) ? most : one),
        undefined,
      );
    const sizeOf = (stay: Stay | undefined): number => stay?.pod.requests[resource] ?? 0;
    const found = largest(stays);
    if (found && sizeOf(found) > sizeOf(largest(meeting))) meeting.push({ ...found, count: 1 });
  }
  return meeting;
}

function bulkOf({ requests: { cpu = 0, memory = 0, ...others } }: Pod): number {
  const devices = Object.entries(others).reduce(
    (sum, [name, count]) => sum + (isDevice(name) ? count : 0),
    0,
  );
  return 1 + cpu + Math.round(memory / BYTES_PER_MILLICORE) + devices * 1e6;
}

function beyond(later: readonly Stay[], due: readonly Stay[]): Stay[] {
  const room = new Map<Pod["requests"], number>();
  for (const { pod, count } of due) room.set(pod.requests, (room.get(pod.requests) ?? 0) + count);
  return later.flatMap((stay) => {
    const shared = Math.min(stay.count, room.get(stay.pod.requests) ?? 0);
    room.set(stay.pod.requests, (room.get(stay.pod.requests) ?? 0) - shared);
    return stay.count > shared ? [{ ...stay, count: stay.count - shared }] : [];
  });
}
