import { remember } from "../../../formats/maps.ts";
import { HOSTNAME } from "../../snapshot/selectors.ts";
import { type Cluster, SKEWED, skews } from "./cluster.ts";
import type { SpreadCheck } from "./relations.ts";
import type { Shape } from "./shapes.ts";
import type { Site } from "./site.ts";
import { domainOf } from "./topology.ts";

export type Accept = (site: Site) => boolean;

/**
 * Finds nodes for one Pod after another of one shape, and looks at most nodes only once. That works while nothing
 * is taken away: only a spread constraint can then refuse a node now and allow it later.
 */
export class Finder {
  readonly #cluster: Cluster;
  readonly #shape: Shape;
  readonly #accept: Accept | undefined;
  readonly #overHosts: SpreadCheck[];
  readonly #overZones: SpreadCheck[];
  /** Nodes that wait for their zone's turn. */
  readonly #parked = new Map<string, Site[]>();
  #cursor = 0;
  #level = 0;
  #hosts: Site[] | undefined;

  constructor(cluster: Cluster, shape: Shape, accept?: Accept) {
    this.#cluster = cluster;
    this.#shape = shape;
    this.#accept = accept;
    this.#overHosts = shape.spreads.filter(({ counter }) => counter.key === HOSTNAME);
    this.#overZones = shape.spreads.filter(({ counter }) => counter.key !== HOSTNAME);
  }

  next(): Site | undefined {
    if (this.#shape.obstacle) return undefined;
    const level = this.#overHosts.reduce(
      (sum, { counter, minDomains }) => sum + counter.least(minDomains),
      0,
    );
    if (level > this.#level) {
      this.#cursor = 0;
      this.#parked.clear();
    }
    this.#level = level;
    return this.#fromParked() ?? this.#scan();
  }

  #fromParked(): Site | undefined {
    for (const sites of this.#parked.values()) {
      for (let site = sites.at(-1); site && !this.#waitsForZone(site); sites.pop(), site = sites.at(-1))
        if (!this.#cluster.whyNot(this.#shape, site)) return site;
    }
    return undefined;
  }

  #scan(): Site | undefined {
    for (let site = this.#candidate(); site; this.#cursor++, site = this.#candidate()) {
      if (!site.open || this.#accept?.(site) === false) continue;
      const refusal = this.#cluster.whyNot(this.#shape, site);
      if (!refusal) return site;
      if (refusal !== SKEWED || !this.#waitsForZone(site)) continue;
      const found = site;
      const zone = this.#overZones.map(({ counter }) => domainOf(found, counter.key)).join("\n");
      remember(this.#parked, zone, () => []).push(site);
    }
    return undefined;
  }

  /** A Pod that must share a host with others need only look at their hosts. */
  #candidate(): Site | undefined {
    const company = this.#shape.joins.find(({ key, counts }) => key === HOSTNAME && counts.size > 0);
    if (company) {
      if (this.#hosts?.length !== company.counts.size) {
        if (!this.#hosts) this.#cursor = 0;
        this.#hosts = [...company.counts.keys()].flatMap((host) => this.#cluster.hosts.get(host) ?? []);
      }
      return this.#hosts[this.#cursor];
    }
    const site = this.#cluster.withRoom(this.#shape.size, this.#cursor);
    this.#cursor = site?.index ?? this.#cluster.sites.length;
    return site;
  }

  #waitsForZone(site: Site): boolean {
    return this.#overZones.some((spread) => skews(spread, site));
  }
}

export function findSite(cluster: Cluster, shape: Shape, accept?: Accept): Site | undefined {
  if (shape.tied || shape.obstacle) return new Finder(cluster, shape, accept).next();
  let site = cluster.withRoom(shape.size, 0);
  while (site && (shape.filter.whyNot(site.profile) || accept?.(site) === false))
    site = cluster.withRoom(shape.size, site.index + 1);
  return site;
}
