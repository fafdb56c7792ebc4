// Chooses the groups to grow. The standard expanders pick one group at a time, until no group helps any more.
import { digestOf } from "../../../formats/digest.ts";
import { groupBy } from "../../../formats/maps.ts";
import type { Expander } from "../../settings.ts";
import { addScaled, shareOf } from "../model/site.ts";
import type { CostBasis } from "../plan.ts";
import type { Group, Situation } from "../situation.ts";
import type { Batch } from "./batches.ts";
import { type Costs, costsOf } from "./costs.ts";
import { countIn, Filler } from "./filler.ts";
import { buyLeastCost } from "./least-cost.ts";
import { type Offer, suits } from "./offers.ts";
import { openerOf } from "./opener.ts";
import type { Shop } from "./shop.ts";
import { shrink } from "./shrink.ts";

/** What one group would do for the Pods that wait. */
interface Option {
  group: Group;
  offers: Offer[];
  pods: number;
  nodes: number;
  waste: number;
  /** The price for each node's worth of Pods. */
  unitPrice: number;
}

export class Expanders {
  /** What `least-cost` went by, once it has been used. */
  basis: CostBasis | undefined;
  readonly #shop: Shop;
  readonly #situation: Situation;

  constructor(shop: Shop, situation: Situation) {
    this.#shop = shop;
    this.#situation = situation;
  }

  get minimisesCost(): boolean {
    return this.#situation.settings.expander[0] === "least-cost";
  }

  /** `first` is the index of the first node that was bought for these Pods. */
  buy(batches: readonly Batch[], first: number, among: readonly Offer[]): void {
    const shop = this.#shop;
    const { expander } = this.#situation.settings;
    const owned = new Set(shop.bought(first).map(([, offer]) => offer));
    const offers = among.filter(
      (offer) =>
        (owned.has(offer) || !shop.whyNot(offer)) && batches.some(({ shape }) => suits(offer, shape)),
    );
    // Pods that no new node would help have the first call on the room that there is.
    new Filler(shop.cluster).fill(
      batches.filter(({ shape }) => !offers.some((offer) => suits(offer, shape))),
    );
    if (this.minimisesCost) {
      const costs = this.#leastCost(batches, offers);
      if (owned.size > 0) shrink(shop, first, offers, costs);
      return;
    }
    // A set that must share a zone is placed in one go, or its first Pods would choose a zone for the rest.
    new Filler(shop.cluster).fill(
      batches.filter(({ shape }) => shape.joins.length + shape.claims.length === 0),
    );
    for (let before = Infinity; countIn(batches) > 0 && countIn(batches) < before; ) {
      before = countIn(batches);
      const waiting = batches.filter(({ tenants }) => tenants.length > 0);
      let options = [...groupBy(offers, ({ group }) => group)]
        .map(([group, own]) => this.#estimate(waiting, group, own))
        .filter(({ pods, nodes }) => pods > 0 && nodes > 0);
      const undo = shop.cluster.checkpoint();
      new Filler(shop.cluster).fill(waiting);
      if (options.length === 0 || countIn(waiting) === 0) return;
      undo();
      for (const name of expander) options = name === "least-cost" ? options : this.#narrow(options, name);
      const chosen = (options[0] as Option).offers;
      if (expander.includes("least-cost"))
        this.#leastCost(
          waiting,
          options.flatMap((option) => option.offers),
        );
      else
        this.#fillFrom(
          waiting,
          chosen,
          chosen.flatMap((offer) => shop.balanced(offer)).filter((offer) => among.includes(offer)),
        );
    }
  }

  #leastCost(batches: readonly Batch[], offers: readonly Offer[]): Costs {
    const costs = costsOf(offers);
    const first = this.#shop.cluster.sites.length;
    buyLeastCost(this.#shop, batches, offers, costs);
    if (offers.length > 0 && (this.basis === undefined || this.#shop.bought(first).length > 0))
      this.basis = costs.basis;
    return costs;
  }

  #fillFrom(batches: readonly Batch[], ranked: readonly Offer[], usable: readonly Offer[]): void {
    const opener = openerOf(this.#shop, usable, () => ranked, costsOf(usable));
    new Filler(this.#shop.cluster, { opener }).fill(batches);
  }

  #estimate(batches: readonly Batch[], group: Group, offers: Offer[]): Option {
    const { cluster } = this.#shop;
    const [first, before, undo] = [cluster.sites.length, countIn(batches), cluster.checkpoint()];
    this.#fillFrom(batches, offers, offers);
    const { capacity, room } = offers[0] as Offer;
    const bought = this.#shop.bought(first);
    const used = room.map(() => 0);
    for (const [site, offer] of bought) addScaled(addScaled(used, offer.room, 1), site.free, -1);
    const unused = (index: number): number =>
      1 - (used[index] ?? 0) / ((capacity[index] ?? 0) * bought.length);
    const [pods, nodes] = [before - countIn(batches), bought.length];
    undo();
    const all = room.map(() => 0);
    for (const { shape, tenants } of batches) addScaled(all, shape.size, tenants.length);
    const unitPrice = ((group.pricePerHour ?? Infinity) * nodes) / shareOf(used, all);
    return { group, offers, pods, nodes, waste: unused(0) + unused(1), unitPrice };
  }

  #narrow(options: Option[], expander: Exclude<Expander, "least-cost">): Option[] {
    const scores: Record<typeof expander, (option: Option) => number> = {
      "least-waste": ({ waste }) => waste,
      "least-nodes": ({ nodes }) => nodes,
      "most-pods": ({ pods }) => -pods,
      price: ({ unitPrice }) => unitPrice,
      priority: ({ group }) => -(this.#shop.priorityOf(group) ?? -Infinity),
      random: ({ group }) => Number.parseInt(digestOf([group.name, this.#situation.now]).slice(0, 8), 16),
    };
    const least = Math.min(...options.map(scores[expander]));
    return options.filter((option) => !(scores[expander](option) > least + 1e-9));
  }
}
