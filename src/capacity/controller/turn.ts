import type { Memory } from "./memory.ts";
import type { Action, Note, Observation } from "./observation.ts";

/** One step in the making. `memory` is the step's own copy. */
export class Turn {
  readonly observation: Observation;
  readonly memory: Memory;
  readonly actions: Action[] = [];
  readonly notes: Note[] = [];
  readonly #busy = new Set<string>();

  constructor(observation: Observation, memory: Memory) {
    this.observation = observation;
    this.memory = memory;
    for (const action of observation.underway) this.#busy.add(subjectOf(action));
  }

  /** One action at a time for each node, Pod and group. Says whether this one was taken. */
  act(action: Action): boolean {
    if (this.#busy.has(subjectOf(action))) return false;
    if ("group" in action && (this.memory.groups.get(action.group)?.pauseUntil ?? 0) > this.observation.now)
      return false;
    // A new target is worked out from the present one, which a removal is about to change.
    if (action.type === "grow" && this.#isShrinking(action.group)) return false;
    this.#busy.add(subjectOf(action));
    this.actions.push(action);
    return true;
  }

  #isShrinking(group: string): boolean {
    return [...this.observation.underway, ...this.actions].some(
      (other) => other.type === "remove" && other.group === group,
    );
  }
}

function subjectOf(action: Action): string {
  if (action.type === "evict") return `pod ${action.pod}`;
  return "node" in action && action.node !== undefined
    ? `node ${action.node}`
    : `group ${"group" in action && action.group}`;
}
