// What goes into the controller, and what comes out.
import type { ExpectedDemand } from "../../contracts/demand.ts";
import type { FailureKind } from "../../contracts/environment-error.ts";
import type { PowerCurve } from "../../contracts/power-curve.ts";
import type { PowerOrder, ProviderGroup } from "../../contracts/provider.ts";
import type { GroupSpec } from "../group-schema.ts";
import type { Priorities } from "../planner/situation.ts";
import type { Settings } from "../settings.ts";
import type { DrainMark } from "../snapshot/drain-mark.ts";
import type { RecordChange } from "../snapshot/power-record.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import type { Overrides } from "./overrides.ts";
import type { OwnHost } from "./power/own-host.ts";

export interface Observation {
  now: number;
  settings: Settings;
  snapshot: Snapshot;
  specs: readonly GroupSpec[];
  /** `undefined` where there is no provider, and selectors alone say what is in a group. */
  provided: readonly ProviderGroup[] | undefined;
  demand: readonly ExpectedDemand[];
  priorities?: Priorities;
  /** What is known of a node's draw, besides what its provider says. */
  curveOf?: (node: string) => PowerCurve | undefined;
  ownHost?: OwnHost;
  overrides?: Overrides;
  /** Whether the actions will be carried out. */
  acts: boolean;
  /** Those that have no outcome yet. */
  underway: readonly Action[];
  /** Since the last step. The snapshot and the groups already show what they changed. */
  outcomes: readonly Outcome[];
}

export type Action = { reason: string } & (
  | { type: "grow"; group: string; from: number; to: number }
  | { type: "cancel"; group: string }
  /** With `node`, the driver first makes sure that it is still marked and empty. */
  | { type: "remove"; group: string; instances: string[]; node?: string }
  /** Puts a node into a phase of a drain, or with none takes it out, if it is still in the phase `from`. */
  | {
      type: "mark";
      node: string;
      from: Phase | undefined;
      to: Omit<DrainMark, "cordoned" | "devices" | "readyAt"> | undefined;
      record?: RecordChange;
    }
  /** Changes only the record of a physical machine. */
  | { type: "record"; node: string; record: RecordChange }
  /**
   * Switches a physical machine. The driver first makes sure that its Node is in the phase `from`, or with none that
   * it has no Node, and before a power-off that it is empty and passes the guards.
   */
  | { type: "power"; node: string; from: Phase | undefined; to: PowerOrder["to"] }
  /** Puts the soft taint on, or with no time takes it off. */
  | { type: "discourage"; node: string; since: number | undefined }
  | { type: "evict"; node: string; pod: string; uid: string | undefined; graceSeconds: number }
);

export type Phase = DrainMark["phase"];

export interface Outcome {
  action: Action;
  /** `stale`: a fresh look showed that the action no longer applies, and nothing was changed. */
  failure?: { kind: FailureKind | "stale"; message: string };
}

/** Something that has happened, for the log, the cluster's events and the metrics. */
export interface Note {
  event:
    | "TriggeredScaleUp"
    | "NotTriggerScaleUp"
    | "ScaledUpGroup"
    | "FailedToScaleUpGroup"
    | "ScaleUpTimedOut"
    | "ScaleDown"
    | "ScaleDownEmpty"
    | "ScaleDownFailed"
    | "DeleteUnregistered"
    | "ClusterUnhealthy";
  message: string;
  /** With neither, it is about the autoscaler itself. */
  pod?: string;
  node?: string;
  /** What it adds to cluster-autoscaler's counters. */
  tally?: { metric: "scaledUp" | "scaledDown" | "failedScaleUps" | "evicted"; by: number; reason?: string };
}
