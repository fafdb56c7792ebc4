// What the controller carries from step to step. Losing it costs only time: all that safety needs is on the Nodes.
import * as z from "zod";
import { type PowerRecord, powerRecord } from "../snapshot/power-record.ts";
import { taint } from "../snapshot/selectors.ts";

const amounts = z.record(z.string(), z.number());

/** What a group's real nodes were like. */
const sample = z.object({
  seenAt: z.number(),
  allocatable: amounts,
  capacity: amounts,
  /** What their static Pods request, and what their DaemonSets' Pods do. */
  reserved: amounts,
  daemons: amounts,
  attachLimits: amounts,
  /** Those that the group does not declare. */
  labels: z.record(z.string(), z.string()),
  /** The labels that go with each zone. */
  zones: z.record(z.string(), z.record(z.string(), z.string())),
  /** These three come only from nodes that were seen to arrive. */
  arrivedAt: z.number().optional(),
  taints: z.array(taint),
  missingLabels: z.array(z.string()),
});

const backoff = z.object({ at: z.number(), forMs: z.number(), code: z.string(), message: z.string() });

/** The part that is kept in the status ConfigMap, by group. */
const lasting = z.object({
  version: z.string().optional(),
  changedAt: z.number().optional(),
  sample: sample.optional(),
  backoff: backoff.optional(),
  grownAt: z.number().optional(),
  /** How long its nodes have lately taken to be ready. */
  bootMs: z.number().optional(),
});

export type Sample = z.output<typeof sample>;

export interface GroupMemory extends z.output<typeof lasting> {
  instances: Map<string, InstanceMemory>;
  hasBeenSeen: boolean;
  unfilledSince?: number;
  /** The unfilled capacity is not expected any more. */
  givenUp?: boolean;
  failureSeenAt?: number;
  troubledSince?: number;
  /** No call to the provider before this. */
  pauseUntil?: number;
  joinedAt?: number;
  shrunkAt?: number;
  drainFailedAt?: number;
}

export interface InstanceMemory {
  seenAt: number;
  /** It was not there at the first look. */
  isNew: boolean;
  hasJoined?: boolean;
  /** Its Node has been deleted, so none is expected. */
  isLost?: boolean;
  isOverdue?: boolean;
  firstTaints?: string[];
}

export interface DrainMemory {
  evictedAt?: number;
  /** The Pods that it had to evict when it began. */
  pods?: Set<string>;
  /** Of the last eviction that was refused. */
  refusal?: string;
  refusedByProvider?: string;
  daemonsEvicted?: boolean;
}

/** What came of the orders to a physical machine in the present phase of its Node. */
export interface SwitchMemory {
  phase: string | undefined;
  /** When one was last sent, or may have been. */
  toldAt?: number;
  refusal?: string;
  triedAt?: number;
}

export interface Memory {
  steps: number;
  groups: Map<string, GroupMemory>;
  unneededSince: Map<string, number>;
  /** The group that was grown for each Pod that is still pending. */
  promises: Map<string, string>;
  /** When a node last joined, or a promised Pod found one. */
  progressAt: number;
  drains: Map<string, DrainMemory>;
  /** When each Pod's eviction was last refused. */
  refusedAt: Map<string, number>;
  /** Nodes whose drain was called off, and until when they are left alone. */
  spared: Map<string, { until: number; reason: string }>;
  switches: Map<string, SwitchMemory>;
  /** Of physical machines that had no Node to keep them on. They are saved too. */
  records: Map<string, PowerRecord>;
}

export function newMemory(saved?: string): Memory {
  const { groups, records } = recall(saved);
  return {
    steps: 0,
    groups: new Map(groups.map(([name, kept]) => [name, { ...newGroupMemory(), ...kept }])),
    unneededSince: new Map(),
    promises: new Map(),
    progressAt: 0,
    drains: new Map(),
    refusedAt: new Map(),
    spared: new Map(),
    switches: new Map(),
    records: new Map(records),
  };
}

export function newGroupMemory(): GroupMemory {
  return { instances: new Map(), hasBeenSeen: false };
}

const savedForm = z.object({
  format: z.literal(1),
  groups: z.array(z.tuple([z.string(), lasting])),
  records: z.array(z.tuple([z.string(), powerRecord])).optional(),
});

export function saveMemory({ groups, records }: Memory): string {
  return JSON.stringify(savedForm.parse({ format: 1, groups: [...groups], records: [...records] }));
}

function recall(saved = ""): z.output<typeof savedForm> {
  try {
    return savedForm.parse(JSON.parse(saved));
  } catch {
    return { format: 1, groups: [] };
  }
}
