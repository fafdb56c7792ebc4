// Lets the waiting times pass over the nodes that the plan could do without, and then begins their drains.
import { formatDuration } from "../../formats/duration.ts";
import type { Kept, Plan, ScaleDown } from "../planner/plan.ts";
import { isDown } from "../snapshot/drain-mark.ts";
import type { Entry } from "./census.ts";
import type { Phase } from "./observation.ts";
import { patienceWith } from "./power/wear.ts";
import type { Machine } from "./roster.ts";
import type { Turn } from "./turn.ts";

interface Candidate {
  verdict: ScaleDown | Kept;
  machine: Machine;
  entry: Entry;
}

export interface Retirement {
  /** Why each unneeded node is still there. */
  waits: Map<string, string>;
  /** The nodes whose replacements are to be started now. */
  replaced: Set<string>;
}

export function retireNodes(turn: Turn, plan: Plan, entries: readonly Entry[]): Retirement {
  const { now, settings, underway } = turn.observation;
  const machines = new Map(
    entries.flatMap((entry) => entry.machines.map((machine) => [machine.node.name, { machine, entry }])),
  );
  const candidates = [...plan.scaleDown, ...plan.kept.filter(({ surplus }) => surplus)].flatMap(
    (verdict): Candidate[] => {
      const found = machines.get(verdict.node);
      return found && (found.machine.node.drain?.phase ?? "closed") === "closed"
        ? [{ verdict, ...found }]
        : [];
    },
  );
  const before = turn.memory.unneededSince;
  turn.memory.unneededSince = new Map(
    candidates.map(({ verdict: { node } }) => [node, before.get(node) ?? now]),
  );

  const marks = [
    ...[...machines.values()].flatMap(({ machine }) =>
      machine.condition === "gone" ? [] : (machine.node.drain ?? []),
    ),
    ...underway.flatMap((action) => (action.type === "mark" && action.to ? [action.to] : [])),
  ].filter((mark) => mark.phase !== "closed" && !isDown(mark));
  let [leaving, draining] = [marks.length, marks.filter(({ empty }) => !empty).length];
  const retirement: Retirement = { waits: new Map(), replaced: new Set() };
  for (const candidate of candidates) {
    const { verdict, machine } = candidate;
    const phase: Phase = "moves" in verdict ? (verdict.replaced ? "replacing" : "draining") : "closed";
    const empty = "moves" in verdict && Object.keys(verdict.moves).length === 0;
    if (phase === machine.node.drain?.phase) continue;
    const isCrowded =
      leaving >= settings.maxScaleDownParallelism || (!empty && draining >= settings.maxDrainParallelism);
    const wait =
      whyWait(turn, plan, candidate, entries) ??
      (phase !== "closed" && isCrowded ? "other nodes are being drained" : undefined);
    if (wait) retirement.waits.set(verdict.node, wait);
    const to = { phase, since: now, empty };
    if (
      wait ||
      !turn.act({
        type: "mark",
        node: verdict.node,
        from: machine.node.drain?.phase,
        to,
        reason: verdict.reason,
      })
    )
      continue;
    if (phase === "closed") continue;
    leaving++;
    if (!empty) draining++;
    if (phase === "replacing") retirement.replaced.add(verdict.node);
    if (turn.observation.acts)
      turn.notes.push({
        event: "ScaleDown",
        node: verdict.node,
        message: `it is being removed: ${verdict.reason}`,
      });
  }
  discourage(
    turn,
    [...machines.values()].map(({ machine }) => machine),
  );
  return retirement;
}

function whyWait(
  { observation, memory }: Turn,
  plan: Plan,
  { machine, entry, verdict }: Candidate,
  all: readonly Entry[],
): string | undefined {
  const { now, settings } = observation;
  // It has waited already, and takes no work meanwhile.
  if (machine.node.drain) return undefined;
  const key = machine.condition === "unready" ? "scaleDownUnreadyTime" : "scaleDownUnneededTime";
  const needed = (entry.group.scaleDown[key] ?? settings[key]) * patienceWith(machine.listed, plan, now);
  if (now - (memory.unneededSince.get(verdict.node) ?? now) < needed)
    return `it has not yet been unneeded for ${formatDuration(needed)}`;

  const scope = settings.scaleDownDelayTypeLocal ? [entry] : all;
  const isReplaced = "moves" in verdict && verdict.replaced;
  const growing = plan.scaleUp.find(
    ({ group, replaces }) => !replaces && (isReplaced || scope.some(({ name }) => name === group)),
  );
  if (growing) return `${growing.group} is about to grow`;
  const delays = [
    ["grownAt", settings.scaleDownDelayAfterAdd, "grew"],
    ["shrunkAt", settings.scaleDownDelayAfterDelete, "lost a node"],
    ["drainFailedAt", settings.scaleDownDelayAfterFailure, "had a drain fail"],
  ] as const;
  for (const [moment, delay, what] of delays) {
    const recent = scope.find((other) => now - (other.memory[moment] ?? -Infinity) < delay);
    if (recent) return `${recent.name} ${what} less than ${formatDuration(delay)} ago`;
  }
  return undefined;
}

/** The soft taint steers new Pods to nodes that will stay. */
function discourage(turn: Turn, machines: readonly Machine[]): void {
  const { maxBulkSoftTaintCount } = turn.observation.settings;
  let changes = 0;
  for (const { node } of machines) {
    const since = maxBulkSoftTaintCount > 0 ? turn.memory.unneededSince.get(node.name) : undefined;
    if (node.drain || (since === undefined) === (node.candidateSince === undefined)) continue;
    if (changes++ >= Math.max(1, maxBulkSoftTaintCount)) return;
    turn.act({
      type: "discourage",
      node: node.name,
      since,
      reason: since === undefined ? "it is needed again" : "it is not needed",
    });
  }
}
