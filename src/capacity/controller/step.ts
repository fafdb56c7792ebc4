// The autoscaler's whole policy: memory and an observation in; new memory, actions and reasons out.
import type { Plan } from "../planner/plan.ts";
import { makePlan } from "../planner/planner.ts";
import { noteReturns } from "./boot-time.ts";
import { takeCensus } from "./census.ts";
import { carryOnDrains } from "./drains.ts";
import { holdBackFor, orderNodes } from "./growth.ts";
import { type Memory, newMemory } from "./memory.ts";
import type { Action, Note, Observation } from "./observation.ts";
import { takeIn } from "./outcomes.ts";
import { keepAsleep, whyLeftAlone } from "./overrides.ts";
import { switchMachines } from "./power/switches.ts";
import { type Report, reportOn } from "./report.ts";
import { retireNodes } from "./retirement.ts";
import { takeRoll } from "./roster.ts";
import { handleSetbacks } from "./setbacks.ts";
import { Turn } from "./turn.ts";

export interface Step {
  memory: Memory;
  actions: Action[];
  notes: Note[];
  report: Report;
  /** Something is under way that only the clock will move on. */
  isBusy: boolean;
}

export function step(earlier: Memory, observation: Observation): Step {
  const { now, snapshot } = observation;
  const turn = new Turn(observation, structuredClone(earlier));
  const { memory } = turn;
  if (memory.steps++ === 0) {
    for (const { name, candidateSince } of snapshot.nodes.values())
      if (candidateSince !== undefined) memory.unneededSince.set(name, candidateSince);
  }
  for (const [name, { until }] of memory.spared) if (now >= until) memory.spared.delete(name);
  for (const outcome of observation.outcomes) takeIn(turn, outcome);

  const { rosters, strays } = takeRoll(observation, memory);
  if (!observation.overrides?.all) for (const roster of rosters) handleSetbacks(turn, roster, strays);
  const census = takeCensus(observation, rosters, strays);
  const { entries, unhealthy } = census;
  // So many failures at once have a cause that no change of nodes will mend, and may hide busy machines.
  if (unhealthy) {
    turn.actions.length = 0;
    turn.notes.push({ event: "ClusterUnhealthy", message: `no node is added or removed while ${unhealthy}` });
  }
  keepAsleep(observation, entries);
  const plan = makePlan({
    ...observation,
    groups: entries.map(({ group }) =>
      unhealthy ? Object.assign(group, { unavailable: unhealthy }) : group,
    ),
    members: census.members,
    holdBack: holdBackFor(turn, entries),
    unneededSince: memory.unneededSince,
    spare: (node) =>
      unhealthy
        ? `no node is removed while ${unhealthy}`
        : (whyLeftAlone(observation, node) ?? memory.spared.get(node)?.reason),
  });

  const { waits, replaced } = retireNodes(turn, plan, entries);
  orderNodes(turn, plan, entries, replaced);
  carryOnDrains(turn, plan, entries, strays);
  const isStaggering = switchMachines(turn, plan, entries, replaced);
  noteReturns(turn, entries);

  const isDraining = census.members.some(
    ({ node, condition }) => condition !== "gone" && node.drain && node.drain.phase !== "closed",
  );
  const isPaused = entries.some((entry) => (entry.memory.pauseUntil ?? 0) > now);
  return {
    memory,
    actions: turn.actions,
    notes: turn.notes,
    report: reportOn(turn, census, plan, waits),
    isBusy: observation.acts && (isDraining || isPaused || isStaggering),
  };
}

/** One plan, as if every waiting time had passed and every Pod without a node were unschedulable. */
export function planOnce(
  facts: Omit<Observation, "acts" | "underway" | "outcomes">,
  saved?: string,
): { plan: Plan; warnings: string[] } {
  const observation = { ...facts, acts: false, underway: [], outcomes: [] };
  const { rosters, strays } = takeRoll(observation, newMemory(saved));
  const { entries, members, unhealthy } = takeCensus(observation, rosters, strays);
  const warnings = entries.flatMap(({ name, warnings: own }) => own.map((warning) => `${name}: ${warning}`));
  if (unhealthy) warnings.push(`the autoscaler would add and remove no node while ${unhealthy}`);
  return { plan: makePlan({ ...facts, groups: entries.map(({ group }) => group), members }), warnings };
}
