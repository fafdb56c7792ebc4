// Chooses the physical machines to switch on: the most efficient first, and only those that then have work.
import type { Site, Tenant } from "../model/site.ts";
import type { Group } from "../situation.ts";
import type { World } from "../world.ts";
import { type Batch, batchesOf, leftIn } from "./batches.ts";
import { countIn, Filler } from "./filler.ts";
import { guestsOn, type Offer, suits } from "./offers.ts";

export function whyOverCap(
  { name, maxWatts = Infinity }: { name: string; maxWatts?: number },
  watts: number,
): string | undefined {
  return watts > maxWatts
    ? `the rack ${name} could then draw ${Math.round(watts)} W, over its cap of ${maxWatts} W`
    : undefined;
}

export class Waking {
  readonly #world: World;
  readonly #offers: Offer[];
  /** The Nodes that they have left in the cluster. */
  readonly #left = new Map<string, Site>();
  readonly #woken = new Map<Offer, Site>();

  constructor(world: World) {
    this.#world = world;
    this.#offers = world.sleepers.toSorted(
      (a, b) => (b.sleeper?.efficiency ?? 0) - (a.sleeper?.efficiency ?? 0),
    );
    for (const { state, site } of world.seats.values()) if (state === "gone") this.#left.set(site.name, site);
  }

  stillOff(group: Group): Offer[] {
    return this.#offers.filter((offer) => offer.group === group && !this.#woken.has(offer));
  }

  /** Those that have a curve and a start to spare, the most efficient first. */
  moreEfficientThan(efficiency: number): Offer[] {
    return this.#offers.filter(
      (offer) =>
        (offer.sleeper?.efficiency ?? 0) > efficiency &&
        offer.sleeper?.curve &&
        !offer.sleeper.isLastStart &&
        !this.#woken.has(offer) &&
        !this.whyNot(offer),
    );
  }

  whyNot(offer: Offer): string | undefined {
    const { obstacle, rack, peakWatts = 0 } = offer.sleeper ?? {};
    const refusal = obstacle ?? offer.group.unavailable ?? this.#world.shop.whyNot(offer);
    if (refusal || !rack) return refusal;
    let watts = rack.watts + peakWatts;
    for (const { sleeper } of this.#woken.keys()) if (sleeper?.rack === rack) watts += sleeper.peakWatts;
    return whyOverCap(rack, watts);
  }

  raiseToMinimum(): void {
    for (const group of this.#world.situation.groups) {
      let { size } = group;
      for (const offer of this.stillOff(group)) {
        if (size >= group.min || this.whyNot(offer)) continue;
        this.wake(offer);
        size++;
      }
    }
  }

  /** Gives those of each that have no node yet. Real Pods come first. */
  wakeFor(pods: readonly Tenant[], expected: readonly Tenant[]): [readonly Tenant[], readonly Tenant[]] {
    if (this.#offers.length === 0) return [pods, expected];
    const needed = new Set(this.#woken.keys());
    const left = [this.#place(batchesOf(pods)), this.#place(batchesOf(expected))] as const;
    // A large machine that one Pod needs may leave nothing to do for those that were chosen before it.
    for (const [offer, site] of [...this.#woken].reverse())
      if (!needed.has(offer)) this.#doWithout(offer, site);
    return [...left];
  }

  #place(batches: readonly Batch[]): Tenant[] {
    const { cluster } = this.#world;
    new Filler(cluster).fill(batches);
    // One Pod's place can open one for another, on a machine that was passed over.
    for (let before = Infinity; countIn(batches) < before; ) {
      before = countIn(batches);
      for (const offer of this.#offers) {
        const helps = ({ shape, tenants }: Batch): boolean => tenants.length > 0 && suits(offer, shape);
        if (this.#woken.has(offer) || !batches.some(helps) || this.whyNot(offer)) continue;
        const undo = cluster.checkpoint();
        const site = this.wake(offer);
        new Filler(cluster).fill(batches.filter(({ tenants }) => tenants.length > 0));
        if (guestsOn(site, offer).length === 0) undo();
      }
    }
    return leftIn(batches);
  }

  wake(offer: Offer): Site {
    const { cluster, shop } = this.#world;
    // It takes the place of its old Node, which would otherwise count as a host of its own.
    const old = this.#left.get(offer.profile.name);
    if (old) cluster.remove(old);
    const site = shop.buy(offer);
    this.#woken.set(offer, site);
    cluster.onUndo(() => this.#woken.delete(offer));
    return site;
  }

  #doWithout(offer: Offer, site: Site): void {
    const { cluster, shop } = this.#world;
    const guests = guestsOn(site, offer);
    // Others may have been placed by where these are.
    if (guests.some(({ shape }) => shape.tied)) return;
    const undo = cluster.checkpoint();
    shop.giveBack(site);
    const batches = batchesOf(guests);
    new Filler(cluster).fill(batches);
    if (countIn(batches) > 0) return undo();
    this.#woken.delete(offer);
    if (this.#left.has(site.name)) cluster.add(site.name, site.profile, site.capacity, false);
  }
}
