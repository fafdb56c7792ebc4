import { remember } from "../../../formats/maps.ts";
import type { Cluster } from "../model/cluster.ts";
import { addScaled, type Site } from "../model/site.ts";
import type { Group, Situation } from "../situation.ts";
import { type Total, totalsOf } from "../totals.ts";
import type { Costs } from "./costs.ts";
import { addNode, type Offer } from "./offers.ts";
import { areSimilar } from "./similarity.ts";

/** Adds nodes to the model within every limit. What it does is undone with the cluster. */
export class Shop {
  readonly cluster: Cluster;
  readonly offers: readonly Offer[];
  /** What is left of each group's maximum, and of each limit on the whole cluster. */
  readonly limits: number[];
  readonly #situation: Situation;
  readonly #totals: Total[];
  readonly #refusals: string[];
  readonly #uses = new Map<Offer, number[]>();
  readonly #families = new Map<Offer, Offer[]>();
  readonly #counts = new Map<Offer | Group, number>();
  readonly #bought = new Map<Site, Offer>();

  constructor(cluster: Cluster, offers: readonly Offer[], situation: Situation) {
    const { groups } = situation;
    const totals = totalsOf(situation);
    this.cluster = cluster;
    this.offers = offers;
    this.#situation = situation;
    this.limits = [...groups.map(({ max, size }) => max - size), ...totals.map(({ max, now }) => max - now)];
    this.#refusals = [
      ...groups.map(({ max }) => `it is at its maximum of ${max}`),
      ...totals.map(({ flag, max }) => `the cluster is at its ${flag} of ${max}`),
    ];
    this.#totals = totals;
  }

  usesOf(offer: Offer): readonly number[] {
    return this.#uses.get(offer) ?? this.#weigh(offer);
  }

  whyNot(offer: Offer): string | undefined {
    const spent = this.usesOf(offer).findIndex(
      (use, index) => use > 0 && use > (this.limits[index] as number),
    );
    return this.#refusals[spent];
  }

  buy(offer: Offer): Site {
    const site = addNode(this.cluster, offer);
    this.#record(site, offer, 1);
    return site;
  }

  giveBack(site: Site): void {
    const offer = this.#bought.get(site);
    this.cluster.remove(site);
    if (offer) this.#record(site, offer, -1);
  }

  /** In their order, from that index of the cluster's nodes on. */
  bought(from = 0): [Site, Offer][] {
    return this.cluster.sites.slice(from).flatMap((site) => {
      const offer = this.#bought.get(site);
      return offer ? [[site, offer] as [Site, Offer]] : [];
    });
  }

  /** The cost of what was bought from that index on. */
  spent(from: number, costs: Costs): number {
    return this.bought(from).reduce((sum, [, offer]) => sum + costs.of(offer), 0);
  }

  /** The offers that may stand in for one, to keep zones even: the emptiest first. */
  balanced(offer: Offer): Offer[] {
    const count = (key: Offer | Group): number => this.#counts.get(key) ?? 0;
    const family = remember(this.#families, offer, () =>
      this.offers.filter((other) => this.#areAlike(offer, other)),
    );
    return family.toSorted(
      (a, b) => a.group.size + count(a.group) - b.group.size - count(b.group) || count(a) - count(b),
    );
  }

  priorityOf({ name }: Group): number | undefined {
    const matching = this.#situation.priorities?.filter(({ patterns }) =>
      patterns.some((one) => one.test(name)),
    );
    return matching?.length ? Math.max(...matching.map(({ priority }) => priority)) : undefined;
  }

  #weigh(offer: Offer): number[] {
    const own = this.#situation.groups.map((group) => Number(group === offer.group));
    const uses = [...own, ...this.#totals.map((total) => total.of(offer.template))];
    this.#uses.set(offer, uses);
    return uses;
  }

  /** Balancing must not undo what the expander chose a group for. */
  #areAlike(a: Offer, b: Offer): boolean {
    const { settings } = this.#situation;
    if (a.group === b.group) return true;
    const minds = (expander: string): boolean => settings.expander.some((name) => name === expander);
    const differ = (of: (group: Group) => unknown): boolean => of(a.group) !== of(b.group);
    if (minds("priority") && differ((group) => this.priorityOf(group))) return false;
    if ((minds("least-cost") || minds("price")) && differ((group) => group.pricePerHour ?? group.watts))
      return false;
    return settings.balanceSimilarNodeGroups && areSimilar(a, b, settings);
  }

  #record(site: Site, offer: Offer, by: 1 | -1): void {
    if (by > 0) this.#bought.set(site, offer);
    else this.#bought.delete(site);
    addScaled(this.limits, this.usesOf(offer), -by);
    for (const key of [offer, offer.group]) this.#counts.set(key, (this.#counts.get(key) ?? 0) + by);
    this.cluster.onUndo(() => this.#record(site, offer, by > 0 ? -1 : 1));
  }
}
