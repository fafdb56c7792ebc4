import { remember } from "../../../formats/maps.ts";
import type { Pod } from "../../snapshot/pod.ts";
import type { Labels } from "../../snapshot/selectors.ts";
import type { Budget } from "../../snapshot/snapshot.ts";
import { SelectorIndex } from "../model/selector-index.ts";

/** What is left of each disruption budget, across all the drains of one plan. */
export class Budgets {
  readonly #byNamespace = new Map<string, { index: SelectorIndex<Budget>; found: Map<Labels, Budget[]> }>();
  readonly #spent = new Map<Budget, number>();

  constructor(budgets: Iterable<Budget>) {
    for (const budget of budgets) {
      const { index } = remember(this.#byNamespace, budget.namespace, () => ({
        index: new SelectorIndex<Budget>(),
        found: new Map(),
      }));
      index.add(budget.selector, budget);
    }
  }

  of({ rules, labels }: Pod): readonly Budget[] {
    const known = this.#byNamespace.get(rules.namespace);
    return known ? remember(known.found, labels, () => known.index.find(labels)) : [];
  }

  /** With `inTurns`, one free disruption is enough: each eviction waits until the last one's Pod is back. */
  whyNot(pods: readonly Pod[], inTurns: boolean): string | undefined {
    const needed = new Map<Budget, number>();
    for (const pod of pods) {
      const [budget, second] = this.of(pod);
      if (second) return `${pod.key} has more than one disruption budget, so it cannot be evicted`;
      if (budget) needed.set(budget, (needed.get(budget) ?? 0) + 1);
    }
    for (const [budget, count] of needed) {
      const left = budget.allowed - (this.#spent.get(budget) ?? 0);
      if (left >= (inTurns ? 1 : count)) continue;
      if (left > 0)
        return `the disruption budget ${budget.key} allows ${left} of the ${count} evictions that it takes`;
      return `the disruption budget ${budget.key} ${budget.allowed > 0 ? "is used up by other drains" : "allows no eviction"}`;
    }
    return undefined;
  }

  spend(pods: readonly Pod[]): void {
    for (const pod of pods)
      for (const budget of this.of(pod)) this.#spent.set(budget, (this.#spent.get(budget) ?? 0) + 1);
  }
}
