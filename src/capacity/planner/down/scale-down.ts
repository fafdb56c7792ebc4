// Decides, node by node, what can go. Each decision uses up room, budgets and minimums for the ones after it.
import { isResident } from "../../snapshot/pod.ts";
import type { Accept } from "../model/finder.ts";
import type { Site } from "../model/site.ts";
import { efficiencyOf } from "../occupancy.ts";
import type { Plan } from "../plan.ts";
import type { Group } from "../situation.ts";
import { type Total, totalsOf } from "../totals.ts";
import { batchesOf } from "../up/batches.ts";
import { Filler } from "../up/filler.ts";
import { isArriving } from "../up/scale-up.ts";
import type { Waking } from "../up/waking.ts";
import type { Seat, World } from "../world.ts";
import { Relocation } from "./relocation.ts";
import { type Replacement, replace } from "./replacement.ts";
import { drawOf, extraDraw, isJudgedByWatts } from "./savings.ts";
import { swap } from "./swap.ts";
import { percent } from "./utilization.ts";

const MOST_SWAPS_TRIED = 5;

/** Fills in the plan's `scaleDown` and `kept`. */
export function planScaleDown(world: World, waking: Waking, plan: Plan): void {
  new ScaleDown(world, plan).run(waking);
}

class ScaleDown {
  readonly #world: World;
  readonly #plan: Plan;
  readonly #totals: Total[];
  readonly #sizes = new Map<Group | undefined, number>();
  /** The node whose Pods each of these is to take. */
  readonly #receiving = new Map<Site, string>();
  readonly #verdicts = new Map<Seat, Plan["kept"][number] | undefined>();
  readonly #isReady: Accept;

  constructor(world: World, plan: Plan) {
    this.#world = world;
    this.#plan = plan;
    this.#totals = totalsOf(world.situation);
    this.#isReady = (site) => world.seats.get(site)?.state === "ready";
    for (const group of world.situation.groups) this.#sizes.set(group, group.size);
  }

  run(waking: Waking): void {
    const { seats, situation } = this.#world;
    const since = (seat: Seat): number =>
      situation.unneededSince?.get(seat.node.name) ?? Number.MAX_SAFE_INTEGER;
    // A dead node must not use up a group's minimum, nor a closed one hold an empty one for jobs that never move.
    const stage = ({ state, evictions }: Seat): number =>
      [state === "leaving", state === "unready", evictions.length === 0, state === "closed", true].indexOf(
        true,
      );
    const effort = ({ evictions, blockers }: Seat): number =>
      Math.sign(evictions.length) + Math.sign(blockers.length);
    // An efficient machine takes over the work of a wasteful one, even where it is empty itself.
    const thrift = (seat: Seat): number =>
      seat.state === "leaving" || seat.state === "unready" ? -1 : efficiencyOf(seat);
    // Among equals, those that would be filled last are emptied first.
    const order = [...seats.values()]
      .reverse()
      .sort(
        (a, b) =>
          thrift(a) - thrift(b) || stage(a) - stage(b) || since(a) - since(b) || effort(a) - effort(b),
      );
    for (const seat of order) {
      const kept = seat.state === "leaving" ? this.#carryOn(seat) : this.#judge(seat);
      this.#verdicts.set(seat, typeof kept === "string" ? { node: seat.node.name, reason: kept } : kept);
    }
    this.#swapOne(order, waking);
    if (situation.settings.replaceNodes) this.#replaceSome(order);
    for (const seat of seats.values()) {
      const kept = this.#verdicts.get(seat);
      if (kept) this.#plan.kept.push(kept);
    }
  }

  /** Gives the reason for keeping it, if there is one. */
  #judge(seat: Seat): string | Plan["kept"][number] | undefined {
    const { settings } = this.#world.situation;
    const { site, blockers, evictions, utilization, state } = seat;
    const rule = this.#whyOffLimits(seat);
    if (rule) return rule;
    const blocker = blockers.find(({ pod }) => !pod.traits.finite) ?? blockers[0];
    const isEnding = settings.closeSurplusNodes && blockers.every(({ pod }) => pod.traits.finite);
    if (blocker && !isEnding) return blocker.reason;
    const use = `${percent(utilization.share)} of its ${utilization.resource} is requested`;
    const isEmpty = site.tenants.every(
      ({ pod, expected }) => isResident(pod) || pod.terminating || expected !== undefined,
    );
    const isBusy = !isEmpty && state !== "closed" && utilization.share >= utilization.threshold;
    if (isBusy && !isJudgedByWatts(this.#world, seat))
      return blocker?.reason ?? `${use}, and only below ${percent(utilization.threshold)} would it go`;
    const budget = blocker ? undefined : this.#world.budgets.whyNot(evictions, settings.evictInTurns);
    if (budget) return budget;

    const draw = isBusy ? drawOf(site, seat.physical?.curve ?? []) : 0;
    const relocation = new Relocation(this.#world, seat);
    // A closed node's jobs end where they are, so they need no room elsewhere for it to stay closed.
    if (!relocation.onto(this.#isReady) && !(blocker && state === "closed" && !relocation.leavesExpected)) {
      const reason = blocker?.reason ?? relocation.whyNot();
      relocation.undo();
      return reason;
    }
    if (isBusy && extraDraw(this.#world, seat, relocation) > draw * (1 - settings.replaceMinSaving)) {
      relocation.undo();
      return blocker?.reason ?? `${use}, and its Pods would draw about as much elsewhere`;
    }
    if (blocker) {
      this.#discount(seat, relocation);
      const reason = `it is surplus, and can go when its jobs have ended: ${blocker.reason}`;
      return { node: seat.node.name, reason, surplus: true };
    }
    const why = isEmpty
      ? evictions.length > 0
        ? "it holds only expendable Pods"
        : "it is empty"
      : `${use}, and its Pods fit elsewhere`;
    this.#remove(seat, relocation, state === "unready" ? `it is not ready; ${why}` : why);
    return undefined;
  }

  #whyOffLimits({ node, group, state, site, physical }: Seat): string | undefined {
    const { settings, spare } = this.#world.situation;
    if (physical?.stays) return physical.stays;
    if (state === "gone") return "its machine is off or shutting down";
    if (!group) return "it belongs to no node group";
    if (state === "starting") return "it is still starting";
    if (!settings.scaleDownEnabled) return "scale-down is switched off";
    if (state === "unready" && !settings.scaleDownUnreadyEnabled)
      return "nodes that are not ready are left alone";
    if (node.pinnedBy) return `it is marked ${node.pinnedBy}`;
    const arriving = site.tenants.find(
      (tenant) => isArriving(this.#world, tenant) && !isResident(tenant.pod),
    );
    if (arriving) return `the pending Pod ${arriving.pod.key} is to run on it`;
    if (this.#receiving.has(site)) return `it is to take Pods from ${this.#receiving.get(site)}`;
    if ((this.#sizes.get(group) ?? 0) <= group.min) return `${group.name} is at its minimum of ${group.min}`;
    const total = this.#totals.find((limit) => limit.of(node) > 0 && limit.now - limit.of(node) < limit.min);
    return total ? `the cluster is at its least ${total.flag} of ${total.min}` : spare?.(node.name);
  }

  /** A drain that has begun keeps its room, and is called off if that is gone or a blocker has turned up. */
  #carryOn(seat: Seat): string | undefined {
    const { node, group, blockers, site, physical } = seat;
    const { cluster, situation, coming, seats } = this.#world;
    if (!group) return "it belongs to no node group";
    if (node.drain?.phase !== "removing" && node.drain?.phase !== "manual") {
      if (physical?.stays) return physical.stays;
      if (node.pinnedBy) return `it is marked ${node.pinnedBy}`;
      if (!situation.settings.scaleDownEnabled) return "scale-down is switched off";
      if ((this.#sizes.get(group) ?? 0) <= group.min)
        return `${group.name} is at its minimum of ${group.min}`;
      const spared = situation.spare?.(node.name);
      if (spared) return spared;
    }
    if (blockers[0]) return blockers[0].reason;
    // A StatefulSet makes a Pod again only when the old one has gone.
    const returning = site.tenants.filter(({ pod }) => pod.terminating && pod.traits.owner === "StatefulSet");
    const relocation = new Relocation(this.#world, seat);
    const isFree = relocation.onto(this.#isReady);
    const isOnItsWay: Accept = (other) => coming.has(other) || seats.get(other)?.state === "starting";
    if (!isFree && !(node.drain?.phase === "replacing" && relocation.onto(isOnItsWay))) {
      const reason = relocation.whyNot();
      relocation.undo();
      return reason;
    }
    new Filler(cluster, { accept: this.#isReady }).fill(batchesOf(returning));
    for (const tenant of returning) if (tenant.site) this.#receiving.set(tenant.site, node.name);
    this.#remove(
      seat,
      relocation,
      isFree ? "it is being drained" : "it waits for its replacement to start",
      !isFree,
    );
    return undefined;
  }

  /** The most wasteful machine first, and only while no other is starting or being replaced. */
  #swapOne(seats: readonly Seat[], waking: Waking): void {
    const isChanging = ({ state, node }: Seat): boolean =>
      state === "starting" || node.drain?.phase === "replacing";
    if (this.#plan.scaleUp.length > 0 || this.#world.coming.size > 0 || seats.some(isChanging)) return;
    const candidates = seats.filter(
      (seat) => isJudgedByWatts(this.#world, seat) && this.#isReplaceable(seat),
    );
    for (const seat of candidates.slice(0, MOST_SWAPS_TRIED)) {
      const found = swap(this.#world, waking, seat, this.#isReady);
      if (found) return this.#replace(seat, found.relocation, found);
    }
  }

  #isReplaceable(seat: Seat): boolean {
    const { budgets, situation } = this.#world;
    const kept = this.#verdicts.get(seat);
    return (
      kept !== undefined &&
      !kept.surplus &&
      seat.state === "ready" &&
      seat.blockers.length === 0 &&
      !this.#whyOffLimits(seat) &&
      !budgets.whyNot(seat.evictions, situation.settings.evictInTurns)
    );
  }

  #replace(seat: Seat, relocation: Relocation, { orders, reason }: Replacement): void {
    this.#plan.scaleUp.push(...orders);
    this.#remove(seat, relocation, reason, orders.length > 0);
    this.#verdicts.set(seat, undefined);
  }

  /** The dearest nodes first, and only so many at once. */
  #replaceSome(seats: readonly Seat[]): void {
    const { settings } = this.#world.situation;
    const cost = ({ group, utilization }: Seat): number =>
      (group?.pricePerHour ?? group?.watts ?? 0) * (1.01 - utilization.share);
    for (const site of this.#world.cluster.sites) if (!this.#isReady(site)) this.#world.cluster.close(site);
    let left = Math.ceil(seats.filter(({ group }) => group).length * settings.replaceMaxShare);
    left -= seats.filter(({ node }) => node.drain?.phase === "replacing").length;
    for (const seat of seats.toSorted((a, b) => cost(b) - cost(a))) {
      if (left <= 0) return;
      if (!this.#isReplaceable(seat)) continue;
      const relocation = new Relocation(this.#world, seat);
      const first = this.#world.cluster.sites.length;
      const replacement = replace(this.#world, seat, relocation, this.#isReady);
      if (!replacement) {
        relocation.undo();
        continue;
      }
      // Each replacement must stand alone, since the others may never be carried out.
      for (const site of this.#world.cluster.sites.slice(first)) this.#world.cluster.close(site);
      this.#replace(seat, relocation, replacement);
      left--;
    }
  }

  #remove(seat: Seat, relocation: Relocation, reason: string, isReplaced = false): void {
    // A dictionary from the start: V8 would give a plain object a new hidden class for each Pod's name.
    const moves = Object.create(null) as Record<string, string>;
    for (const [{ pod, expected }, site] of relocation.destinations)
      if (expected === undefined) moves[pod.key] = site.name;
    this.#discount(seat, relocation);
    this.#world.budgets.spend(seat.evictions);
    const { node, group } = seat;
    this.#plan.scaleDown.push({
      node: node.name,
      group: group?.name,
      moves,
      reason,
      ...(isReplaced && { replaced: true }),
    });
  }

  #discount({ node, group }: Seat, relocation: Relocation): void {
    for (const [{ expected }, site] of relocation.destinations)
      if (expected === undefined) this.#receiving.set(site, node.name);
    this.#sizes.set(group, (this.#sizes.get(group) ?? 0) - 1);
    for (const total of this.#totals) total.now -= total.of(node);
  }
}
