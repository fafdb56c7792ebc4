// Carries each drain on from the phase that its Node shows, or calls it off.
import { formatDuration } from "../../formats/duration.ts";
import { groupBy, remember } from "../../formats/maps.ts";
import type { Kept, Plan, ScaleDown } from "../planner/plan.ts";
import { DELETION_TAINT, type DrainMark, isDown } from "../snapshot/drain-mark.ts";
import { isResident, type Pod } from "../snapshot/pod.ts";
import type { Entry } from "./census.ts";
import type { Phase } from "./observation.ts";
import { nextEvictions } from "./pacing.ts";
import { isSwitching } from "./power/switching.ts";
import type { Machine } from "./roster.ts";
import type { Turn } from "./turn.ts";

const EVICTION_RETRY_MS = 5000;
/** After its grace period a Pod's containers have been killed, whatever keeps the object. */
const PAST_GRACE_MS = 30_000;
/** By then a machine that was shutting down no longer looks Ready. */
const SURELY_RESTARTED_MS = 120_000;

export function carryOnDrains(
  turn: Turn,
  plan: Plan,
  entries: readonly Entry[],
  strays: readonly Machine[],
): void {
  const { snapshot } = turn.observation;
  const marked = [
    ...entries.flatMap((entry) => entry.machines.map((machine) => ({ machine, entry }))),
    ...strays.map((machine) => ({ machine, entry: undefined })),
  ].filter(({ machine: { node } }) => node.drain ?? node.taints.some(({ key }) => key === DELETION_TAINT));
  const names = new Set(marked.map(({ machine }) => machine.node.name));
  for (const name of turn.memory.drains.keys()) if (!names.has(name)) turn.memory.drains.delete(name);
  for (const [pod, at] of turn.memory.refusedAt)
    if (turn.observation.now - at >= EVICTION_RETRY_MS) turn.memory.refusedAt.delete(pod);
  if (marked.length === 0) return;
  const pods = groupBy(snapshot.pods.values(), ({ nodeName = "" }) =>
    names.has(nodeName) ? nodeName : undefined,
  );
  const verdicts = new Map([...plan.scaleDown, ...plan.kept].map((verdict) => [verdict.node, verdict]));
  for (const { machine, entry } of marked) {
    const { name } = machine.node;
    new Drain(turn, machine, entry, pods.get(name) ?? []).carryOn(verdicts.get(name) as ScaleDown | Kept);
  }
}

/** It has been told to end, and may still be running. */
export function isLingering({ goneBy }: Pod, now: number): boolean {
  return goneBy !== undefined && now < goneBy + PAST_GRACE_MS;
}

class Drain {
  readonly #turn: Turn;
  readonly #machine: Machine;
  readonly #entry: Entry | undefined;
  readonly #pods: readonly Pod[];

  constructor(turn: Turn, machine: Machine, entry: Entry | undefined, pods: readonly Pod[]) {
    this.#turn = turn;
    this.#machine = machine;
    this.#entry = entry;
    this.#pods = pods;
  }

  carryOn(verdict: ScaleDown | Kept): void {
    const { now, settings } = this.#turn.observation;
    const { node, condition, listed } = this.#machine;
    const mark = node.drain;
    if (listed && (isSwitching(mark) || condition === "gone")) return;
    if (condition === "gone")
      return mark && !isDown(mark) ? this.#enter("removed", "its machine has been stopped") : undefined;
    if (!mark)
      return this.#release("another autoscaler left its taint; a cordon stays, since it may be a person's");
    if (isDown(mark)) return this.#awaitReturn(mark);
    if (mark.phase === "manual")
      return now < (mark.until ?? 0) ? undefined : this.#release("`ebbtide power off` did not finish");
    if (mark.cordoned && !node.cordoned && mark.phase !== "removing")
      return this.#fail("someone has uncordoned it");
    if (mark.phase === "closed")
      return "moves" in verdict || verdict.surplus ? undefined : this.#release(verdict.reason);
    if (!("moves" in verdict))
      return mark.phase === "replacing" && this.#isStartUnderway() ? undefined : this.#fail(verdict.reason);
    if (mark.phase === "replacing") {
      if (!verdict.replaced) return this.#enter("draining", "its replacement is ready");
      return now - mark.since < settings.maxNodeProvisionTime
        ? undefined
        : this.#fail("its replacement did not start");
    }
    // The scheduler may have chosen this node just before the taint, and be about to bind.
    if (mark.phase === "draining")
      return now - mark.since < settings.nodeDeleteDelayAfterTaint ? undefined : this.#drain(mark, verdict);
    this.#remove(mark);
  }

  /** The two marks of a swap are written side by side, and the new machine's may be the later. */
  #isStartUnderway(): boolean {
    return this.#turn.observation.underway.some(
      (action) => action.type === "mark" && action.to?.phase === "starting",
    );
  }

  #drain(mark: DrainMark, { moves }: ScaleDown): void {
    const { now, settings } = this.#turn.observation;
    const [arrival] = Object.keys(moves);
    if (mark.empty && arrival !== undefined) return this.#fail(`${arrival} has landed on it`);
    const progress = remember(this.#turn.memory.drains, this.#machine.node.name, () => ({}));
    const staying = this.#pods.filter((pod) => !isResident(pod) && !pod.terminating);
    if (staying.length > 0) {
      // One that tolerates the taint may come straight back, and would be evicted for ever.
      const first = (progress.pods ??= new Set(staying.map(({ uid, key }) => uid ?? key)));
      const returned = staying.find(({ uid, key }) => !first.has(uid ?? key));
      if (returned) return this.#fail(`${returned.key} has landed on it`);
      progress.evictedAt ??= now;
      const waitedMs = now - progress.evictedAt;
      if (waitedMs < settings.maxPodEvictionTime)
        return this.#evict(nextEvictions(this.#turn, staying, waitedMs));
      return this.#fail(
        progress.refusal ??
          `its Pods could not be evicted within ${formatDuration(settings.maxPodEvictionTime)}`,
      );
    }
    if (this.#pods.some((pod) => isLingering(pod, now))) return;
    const byDefault = mark.empty
      ? settings.daemonsetEvictionForEmptyNodes
      : settings.daemonsetEvictionForOccupiedNodes;
    const daemons = this.#pods.filter(
      ({ traits, terminating }) => traits.daemonSet && !terminating && (traits.wantsEviction ?? byDefault),
    );
    // Last, since they may serve the others; and once, since they may come straight back.
    if (daemons.length > 0 && !progress.daemonsEvicted && this.#machine.node.ready) {
      progress.daemonsEvicted = true;
      return this.#evict(daemons);
    }
    const isEvicting = this.#turn.observation.underway.some(
      (action) => action.type === "evict" && action.node === this.#machine.node.name,
    );
    if (!isEvicting) this.#enter("removing", "it is drained");
  }

  #evict(pods: readonly Pod[]): void {
    const { maxGracefulTerminationSec } = this.#turn.observation.settings;
    for (const { key, uid, traits } of pods.filter((pod) => !this.#turn.memory.refusedAt.has(pod.key))) {
      const graceSeconds = Math.min(traits.graceMs / 1000, maxGracefulTerminationSec);
      this.#turn.act({
        type: "evict",
        node: this.#machine.node.name,
        pod: key,
        uid,
        graceSeconds,
        reason: "its node is being drained",
      });
    }
  }

  #remove(mark: DrainMark): void {
    const { node, instance, condition } = this.#machine;
    const refusal = this.#turn.memory.drains.get(node.name)?.refusedByProvider;
    const arrival = this.#pods.find((pod) => !isResident(pod) && !pod.terminating);
    if (refusal !== undefined) return this.#fail(`the provider refused: ${refusal}`);
    if (arrival) return this.#fail(`${arrival.key} has landed on it`);
    if (!instance || !this.#entry) return this.#fail("no provider knows its machine");
    const reason = condition === "unready" ? "unready" : mark.empty ? "empty" : "underutilized";
    this.#turn.act({
      type: "remove",
      group: this.#entry.name,
      instances: [instance.id],
      node: node.name,
      reason,
    });
  }

  #awaitReturn({ since, boot }: DrainMark): void {
    const { node, condition } = this.#machine;
    const isBack =
      node.boot !== boot ||
      (node.readyChangedAt ?? 0) > since ||
      this.#turn.observation.now - since > SURELY_RESTARTED_MS;
    if (node.ready && isBack) this.#release("its machine has been started again");
    else if (condition === "unready")
      this.#enter("removing", "its machine was started again, but did not become ready");
  }

  #enter(phase: Phase, reason: string): void {
    const { name, drain, boot } = this.#machine.node;
    const to = { phase, since: this.#turn.observation.now, empty: drain?.empty ?? false, boot };
    this.#turn.act({ type: "mark", node: name, from: drain?.phase, to, reason });
  }

  #release(reason: string): void {
    const { name, drain } = this.#machine.node;
    this.#turn.memory.unneededSince.delete(name);
    this.#turn.act({ type: "mark", node: name, from: drain?.phase, to: undefined, reason });
  }

  #fail(reason: string): void {
    const { observation, actions } = this.#turn;
    const before = actions.length;
    this.#release(reason);
    if (actions.length > before && observation.acts)
      callOff(this.#turn, this.#machine.node.name, this.#entry, reason);
  }
}

/** For a drain whose mark is being taken off. */
export function callOff(
  { observation, memory, notes }: Turn,
  node: string,
  entry: Entry | undefined,
  reason: string,
): void {
  if (entry) entry.memory.drainFailedAt = observation.now;
  // Longer than its group waits, so that other nodes get their turn.
  const until = observation.now + 2 * observation.settings.scaleDownDelayAfterFailure;
  memory.spared.set(node, { until, reason: `its last drain was called off: ${reason}` });
  notes.push({ event: "ScaleDownFailed", node, message: `the drain is called off: ${reason}` });
}
