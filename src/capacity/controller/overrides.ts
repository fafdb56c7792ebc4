// A person's overrides. They let nothing new begin, but leave no node half drained or half switched.
import type { Entry } from "./census.ts";
import type { Observation } from "./observation.ts";

export interface Overrides {
  /** Why no group grows and no node goes. */
  all?: string;
  /** Why each of these is left as it is. */
  nodes: ReadonlyMap<string, string>;
}

export function whyLeftAlone({ overrides }: Observation, node: string): string | undefined {
  return overrides?.nodes.get(node) ?? overrides?.all;
}

export function keepAsleep(observation: Observation, entries: readonly Entry[]): void {
  for (const { group } of entries) {
    group.unavailable ??= observation.overrides?.all;
    for (const sleeper of group.sleepers ?? []) sleeper.obstacle ??= whyLeftAlone(observation, sleeper.name);
  }
}
