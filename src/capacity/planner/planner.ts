import { planScaleDown } from "./down/scale-down.ts";
import type { Plan } from "./plan.ts";
import type { Situation } from "./situation.ts";
import { planScaleUp } from "./up/scale-up.ts";
import { Waking } from "./up/waking.ts";
import { World } from "./world.ts";

/** What to add and what could go, as if every waiting time had passed. The same situation gives the same plan. */
export function makePlan(situation: Situation): Plan {
  const world = new World(situation);
  const plan: Plan = { scaleUp: [], scaleDown: [], kept: [], unplaced: [], placed: [], cost: {} };
  const waking = new Waking(world);
  planScaleUp(world, waking, plan);
  planScaleDown(world, waking, plan);

  const groups = new Map(situation.groups.map((group) => [group.name, group]));
  const draws = new Map<string | undefined, number | undefined>();
  for (const { node, physical } of situation.members) if (physical) draws.set(node.name, physical.watts);
  for (const { name, watts } of situation.groups.flatMap(({ sleepers }) => sleepers ?? []))
    draws.set(name, watts);
  for (const key of ["pricePerHour", "watts"] as const) {
    const costOf = (group = "", machine?: string): number =>
      (key === "watts" ? draws.get(machine) : undefined) ?? groups.get(group)?.[key] ?? Number.NaN;
    const sum = (costs: number[]): number => Number(costs.reduce((a, b) => a + b, 0).toPrecision(12));
    const added = sum(
      plan.scaleUp.flatMap(({ group, nodes }) => nodes.map(({ machine }) => costOf(group, machine))),
    );
    const removed = sum(plan.scaleDown.map(({ group, node }) => costOf(group, node)));
    if (added + removed > 0) plan.cost[key] = { added, removed };
  }
  return plan;
}
