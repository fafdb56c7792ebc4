// Takes in what came of earlier actions.
import { remember } from "../../formats/maps.ts";
import { type GroupMemory, newGroupMemory } from "./memory.ts";
import type { Action, Outcome } from "./observation.ts";
import { afterOrder } from "./power/switching.ts";
import { backOff } from "./setbacks.ts";
import type { Turn } from "./turn.ts";

const PAUSE_MS = 2000;
const LONG_PAUSE_MS = 60_000;
/** A provider that is busy or out of reach for this long counts as having refused. */
const PATIENCE_MS = 60_000;

export function takeIn(turn: Turn, { action, failure }: Outcome): void {
  const { memory, notes } = turn;
  const { now } = turn.observation;
  if (action.type === "evict") {
    const drain = remember(memory.drains, action.node, () => ({}));
    if (failure) {
      memory.refusedAt.set(action.pod, now);
      drain.refusal = `${action.pod} could not be evicted: ${failure.message}`;
    } else {
      drain.evictedAt = now;
      notes.push({
        event: "ScaleDown",
        pod: action.pod,
        message: `evicted, since its node ${action.node} is being removed`,
        tally: { metric: "evicted", by: 1 },
      });
    }
  }
  if (action.type === "power") memory.switches.set(action.node, afterOrder({ action, failure }, now));
  if (!("group" in action)) return;

  const group = remember(memory.groups, action.group, newGroupMemory);
  if (!failure) {
    group.troubledSince = undefined;
    return succeed(turn, action, group);
  }
  if (failure.kind === "stale") return;
  group.troubledSince ??= now;
  const isFinal = failure.kind === "rejected" || now - group.troubledSince >= PATIENCE_MS;
  group.pauseUntil = now + (isFinal && action.type !== "grow" ? LONG_PAUSE_MS : PAUSE_MS);
  if (isFinal) group.troubledSince = undefined;
  if (action.type === "grow") {
    for (const [pod, promised] of memory.promises) if (promised === action.group) memory.promises.delete(pod);
    if (isFinal) backOff(turn, [action.group, group], { code: "apiCallError", message: failure.message });
  }
  // Without a clear refusal the machine may be going all the same, so its node must stay closed.
  if (action.type === "remove" && action.node !== undefined && failure.kind === "rejected")
    remember(memory.drains, action.node, () => ({})).refusedByProvider = failure.message;
}

function succeed({ notes, observation: { now } }: Turn, action: Action, group: GroupMemory): void {
  if (action.type === "grow") {
    group.grownAt = now;
    group.unfilledSince = group.givenUp = undefined;
    const message = `${action.group} grows from ${action.from} to ${action.to}, ${action.reason}`;
    notes.push({
      event: "ScaledUpGroup",
      message,
      tally: { metric: "scaledUp", by: action.to - action.from },
    });
  } else if (action.type === "cancel") {
    // If the provider had to leave some of it, asking again at once would change nothing.
    group.pauseUntil = now + PAUSE_MS;
  } else if (action.type === "remove" && action.node === undefined) {
    notes.push({
      event: "DeleteUnregistered",
      message: `removed ${action.instances.join(", ")} from ${action.group}: ${action.reason}`,
    });
  } else if (action.type === "remove") {
    group.shrunkAt = now;
    const message = `${action.node} is removed from ${action.group}`;
    const tally = { metric: "scaledDown", by: 1, reason: action.reason } as const;
    notes.push({ event: action.reason === "empty" ? "ScaleDownEmpty" : "ScaleDown", message, tally });
  }
}
