import type { Closable } from "./closable.ts";
import type { Finding } from "./env-runner.ts";
import type { PowerCurve } from "./power-curve.ts";

/**
 * Starts and stops the machines of node groups. It decides nothing, and never talks to the cluster.
 *
 * A call that fails throws an `EnvironmentError`. Every call may be repeated. The core makes one changing call at
 * a time for each group, but may read meanwhile. Once a change has resolved, `groups` shows it, even where the
 * system behind is slow to: the provider remembers what it did until that system has caught up.
 */
export interface NodeProvider extends Closable {
  /**
   * Reads the named groups and all that the provider finds by itself, afresh. A name that it does not know is left
   * out. It throws rather than give a part of the answer, since a missing instance would count as gone.
   */
  groups(named: string[]): Promise<ProviderGroup[]>;
  /**
   * Raises the target to `to`, and does not wait for machines to boot. It reads the target first: at `to` or more
   * there is nothing to do, and at any other value than `from` it throws `busy` and changes nothing. A group that
   * cannot grow so far throws `rejected`.
   */
  grow(group: string, change: { from: number; to: number }): Promise<void>;
  /**
   * Stops exactly these instances, and lowers the target by one for each, as far as the group's own minimum lets
   * it, and never so that another instance is stopped. An id that is not in the group, or is stopping, is ignored.
   */
  remove(group: string, instances: string[]): Promise<void>;
  /** Gives up capacity that has no instance yet: from a fresh read, and never below the instances present. */
  cancelUnfilled(group: string): Promise<void>;
  /** Checks the connection and the rights, and changes nothing. A failed check is a finding, not a throw. */
  diagnose(named: string[]): Promise<Finding[]>;
  /**
   * Needed where a group has `machines`. The core then chooses each machine itself, and calls this in place of
   * `grow` and `remove`, one call at a time for each machine. It does nothing where the machine is in that state
   * already, and does not wait for it to get there. `rejected` means that no order was sent.
   */
  setPower?(machine: string, order: PowerOrder): Promise<void>;
}

/** A power-off is rejected unless the machine, asked just before, has this UUID. */
export type PowerOrder = { to: "on" } | { to: "soft" | "force"; uuid: string };

export interface ProviderGroup {
  name: string;
  min: number;
  max: number;
  /** How many instances the group is meant to have, not counting those that are stopping. */
  target: number;
  /** Machines that are switched off are not listed. */
  instances: Instance[];
  template: NodeTemplate;
  /** Where it may put a new instance, as values of `topology.kubernetes.io/zone`. */
  zones?: string[];
  pricePerHour?: number;
  watts?: number;
  /** The Node of a stopped machine stays in the cluster, as on bare metal. */
  keepsNodes?: boolean;
  scaleDown?: GroupScaleDown;
  /** The latest start that failed, where the provider can tell. `at` is in epoch milliseconds. */
  failure?: { at: number; code: string; message: string };
  /** What an operator should know, such as a tag that could not be read. */
  warnings?: string[];
  /** All of a fixed set of machines that may be unlike each other, whether on or off. */
  machines?: PhysicalMachine[];
}

/** Its power may be a recent reading, so that a slow machine holds up no other. */
export interface PhysicalMachine {
  /** The name of its Node. */
  name: string;
  power: "on" | "off" | "changing" | "unknown";
  /** When that reading began, in epoch milliseconds. */
  readAt: number;
  /** Why the autoscaler must not switch it, nor believe `power`. */
  trouble?: string;
  /** What the machine says of itself, and whether the operator has confirmed that this is the Node's. */
  uuid?: string;
  isConfirmed?: boolean;
  /** What it is like while it has no Node. */
  template?: NodeTemplate;
  curve?: PowerCurve;
  /** Machines of one rack start one at a time, and together never draw more than `maxWatts` at full load. */
  rack?: { name: string; maxWatts?: number };
  rules: PowerRules;
}

/** Times are in milliseconds. */
export interface PowerRules {
  minOnTime: number;
  minOffTime: number;
  /** It is not stopped if the next start could be one too many for 24 hours. */
  maxStartsPerDay: number;
  /** From the last start in its rack. */
  startInterval: number;
  /** How long a soft shutdown may take, and whether the power is cut after that. */
  shutdownTime: number;
  forceOff: boolean;
  allowLocalVolumes: boolean;
}

/** Its Node is the one with this `spec.providerID`, else the one with this name. */
export interface Instance {
  id: string;
  state: "starting" | "running" | "stopping";
  providerId?: string;
  nodeName?: string;
}

/** What a new node will be like, as far as the provider knows. The core adds what it learns from real nodes. */
export interface NodeTemplate {
  /** `cpu` in cores, sizes in bytes, and the rest as counts. */
  resources: Record<string, number>;
  labels: Record<string, string>;
  taints: Taint[];
  /** Changes whenever new nodes may differ from earlier ones, as with a new image. */
  version?: string;
  /** Where `cpu` or `memory` is missing: the tag or right that would supply it. */
  remedy?: string;
}

export interface Taint {
  key: string;
  value?: string;
  effect: "NoSchedule" | "PreferNoSchedule" | "NoExecute";
}

/** A group's own values for these settings. Times are in milliseconds. */
export interface GroupScaleDown {
  scaleDownUtilizationThreshold?: number;
  scaleDownGpuUtilizationThreshold?: number;
  scaleDownUnneededTime?: number;
  scaleDownUnreadyTime?: number;
  ignoreDaemonsetsUtilization?: boolean;
}
