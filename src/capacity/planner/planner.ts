import { planScaleDown } from "./down/scale-down.ts";
import type { Plan } from "./plan.ts";
import type { Situation } from "./situation.ts";
import { planScaleUp } from "./up/scale-up.ts";
import { World } from "./world.ts";

/** What to add and what could go, as if every waiting time had passed. The same situation gives the same plan. */
export function makePlan(situation: Situation): Plan {
  const world = new World(situation);
  const plan: Plan = { scaleUp: [], scaleDown: [], kept: [], unplaced: [], placed: [], cost: {} };
  planScaleUp(world, plan);
  planScaleDown(world, plan);

  const groups = new Map(situation.groups.map((group) => [group.name, group]));
  for (const key of ["pricePerHour", "watts"] as const) {
    const sum = (counts: [group: string | undefined, count: number][]): number =>
      Number(
        counts
          .reduce((total, [name = "", count]) => total + (groups.get(name)?.[key] ?? Number.NaN) * count, 0)
          .toPrecision(12),
      );
    const added = sum(plan.scaleUp.map(({ group, nodes }) => [group, nodes.length]));
    const removed = sum(plan.scaleDown.map(({ group }) => [group, 1]));
    if (added + removed > 0) plan.cost[key] = { added, removed };
  }
  return plan;
}
