import { formatDuration } from "../../formats/duration.ts";
import type { Plan, ScaleUp } from "../planner/plan.ts";
import { PUT_OFF } from "../planner/up/scale-up.ts";
import { mayBePutOff } from "../planner/up/waves.ts";
import type { Pod } from "../snapshot/pod.ts";
import type { Entry } from "./census.ts";
import type { Turn } from "./turn.ts";

/** The scheduler tries an unschedulable Pod again within 10 s of a node's arrival. */
const SETTLE_MS = 15_000;
/** Stands for the group in a promise to a Pod that waits for the next wave. No group has an empty name. */
const NEXT_WAVE = "";

/**
 * The scheduler does not place Pods as planned, and nor does a second plan. Until a Pod's nodes have come and have
 * been filled, it would seem to need more.
 */
export function holdBackFor(
  { observation, memory }: Turn,
  entries: readonly Entry[],
): (pod: Pod) => string | undefined {
  const { now, settings, snapshot, underway } = observation;
  for (const pod of memory.promises.keys()) {
    const found = snapshot.pods.get(pod);
    if (found?.nodeName) memory.progressAt = now;
    if (!found || found.nodeName) memory.promises.delete(pod);
  }
  for (const { memory: group } of entries)
    memory.progressAt = Math.max(memory.progressAt, group.joinedAt ?? 0);
  const awaited = new Set(underway.flatMap((action) => (action.type === "grow" ? [action.group] : [])));
  for (const {
    name,
    group,
    counts,
    memory: { joinedAt = 0, grownAt = 0 },
  } of entries)
    if (group.coming + counts.registered.notStarted > 0 && joinedAt <= grownAt) awaited.add(name);
  if (awaited.size > 0) awaited.add(NEXT_WAVE);
  if (now - memory.progressAt >= SETTLE_MS)
    for (const [pod, group] of memory.promises) if (!awaited.has(group)) memory.promises.delete(pod);

  return (pod) => {
    const { key, unschedulable, createdAt = 0, traits } = pod;
    if (!unschedulable) return "the scheduler has not found it unschedulable";
    const delay = Math.max(traits.scaleUpDelayMs ?? 0, settings.newPodScaleUpDelay);
    if (delay > 0 && now - createdAt < delay)
      return `it is younger than its scale-up delay of ${formatDuration(delay)}`;
    const promised = memory.promises.get(key);
    if (promised === NEXT_WAVE) return mayBePutOff(pod, now) ? PUT_OFF : undefined;
    return promised && `nodes of ${promised} were added for it`;
  };
}

export function orderNodes(
  turn: Turn,
  plan: Plan,
  entries: readonly Entry[],
  replaced: ReadonlySet<string>,
): void {
  for (const entry of entries) {
    const orders = plan.scaleUp.filter(
      ({ group, replaces }) => group === entry.name && (!replaces || replaced.has(replaces)),
    );
    if (orders.length > 0 && !entry.listed) order(turn, entry, orders);
  }
  for (const { pod, reason, waiting } of plan.unplaced) {
    if (reason === PUT_OFF && turn.observation.acts) turn.memory.promises.set(pod, NEXT_WAVE);
    if (!waiting && turn.observation.snapshot.pods.has(pod))
      turn.notes.push({ event: "NotTriggerScaleUp", pod, message: reason });
  }
}

function order(turn: Turn, { name, group, memory }: Entry, orders: readonly ScaleUp[]): void {
  const [from, to] = [group.size, orders.reduce((size, { nodes }) => size + nodes.length, group.size)];
  const isTaken = turn.act({
    type: "grow",
    group: name,
    from,
    to,
    reason: orders.map(({ reason }) => reason).join("; "),
  });
  if (!isTaken || !turn.observation.acts) return;
  memory.grownAt = turn.observation.now;
  const message = `a node is added for it: ${name} grows from ${from} to ${to} (max: ${group.max})`;
  for (const { nodes } of orders.filter(({ replaces }) => !replaces)) {
    for (const pod of nodes.flatMap(({ pods }) => pods)) {
      turn.memory.promises.set(pod, name);
      turn.notes.push({ event: "TriggeredScaleUp", pod, message });
    }
  }
}
