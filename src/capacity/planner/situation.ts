// What the planner is given.
import type { ExpectedDemand } from "../../contracts/demand.ts";
import type { GroupScaleDown, Taint } from "../../contracts/provider.ts";
import type { Settings } from "../settings.ts";
import type { Node } from "../snapshot/node.ts";
import type { Pod } from "../snapshot/pod.ts";
import type { Resources } from "../snapshot/resources.ts";
import type { Labels } from "../snapshot/selectors.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import type { AttachLimits } from "../snapshot/storage.ts";

export interface Situation {
  now: number;
  settings: Settings;
  snapshot: Snapshot;
  groups: Group[];
  /** Every node of the snapshot. */
  members: Member[];
  demand: readonly ExpectedDemand[];
  /** For the `priority` expander: patterns of group names, by priority. */
  priorities?: Priorities;
  /**
   * Says why a pending Pod is no reason to add a node yet. It still takes free room. A caller that gives this will
   * plan again, so of a large burst it may get only the first wave.
   */
  holdBack?: (pod: Pod) => string | undefined;
  /** Nodes that have long been unneeded are tried first, so that the choice does not wander. */
  unneededSince?: ReadonlyMap<string, number>;
  /** Says why a node that is not needed must stay all the same. */
  spare?: (node: string) => string | undefined;
}

export type Priorities = { priority: number; patterns: RegExp[] }[];

export interface Group {
  name: string;
  min: number;
  max: number;
  /** The nodes that it has or will have. */
  size: number;
  /** Of those, how many have no Node yet. */
  coming: number;
  /** The zones of those, as far as they are known. */
  comingZones: string[];
  template: Template | undefined;
  /** Why it cannot grow now. */
  unavailable: string | undefined;
  /** Why its real nodes are not what its configuration says. */
  lesson: string | undefined;
  /** Where a new node may land, likeliest first. Empty where the template's labels say it. */
  zones: string[];
  /** Labels that only name the group. */
  ownLabels: string[];
  pricePerHour: number | undefined;
  watts: number | undefined;
  keepsNodes: boolean;
  /** How long before a node is needed it must be started. */
  leadMs: number;
  /** A node that is needed again within this time stays on. */
  keepMs: number;
  scaleDown: GroupScaleDown;
  /** A group of physical machines has no template, and grows only by these. */
  sleepers?: Sleeper[];
}

/** A physical machine that is not in service. */
export interface Sleeper {
  name: string;
  template: Template | undefined;
  /** It is on its way, and has no Node yet. */
  isComing: boolean;
  /** Why it may not be started now. */
  obstacle: string | undefined;
  /** Cores per watt, or 0 where that is not known. */
  efficiency: number;
  /** The mean of its power curve. */
  watts: number | undefined;
  /** Its watts at even steps from idle to full load. A generic curve is too rough to move Pods by. */
  curve: number[] | undefined;
  /** After this start it would have to stay on, until an earlier one is a day old. */
  isLastStart: boolean;
  peakWatts: number;
  /** One object for all machines of a rack. `watts` is the peak draw of those that may be on. */
  rack: { name: string; maxWatts: number; watts: number } | undefined;
}

export interface Template {
  allocatable: Resources;
  capacity: Resources;
  labels: Labels;
  /** Those that go with each of the group's zones. */
  zoneLabels: Record<string, Labels>;
  taints: Taint[];
  attachLimits: AttachLimits;
  /** What its static Pods take, and its DaemonSets beyond their templates. */
  reserved: Resources;
}

export interface Member {
  node: Node;
  group: Group | undefined;
  /** `gone`: its machine is off or on its way out. */
  condition: "ready" | "starting" | "unready" | "gone";
  /** For a physical machine. `stays` says why it is not switched off, or if it is off, what became of it. */
  physical?: Pick<Sleeper, "template" | "efficiency" | "watts" | "curve"> & { stays: string | undefined };
}
