// Puts Pods on the first node that takes them, and opens a node where none does.
import { remember } from "../../../formats/maps.ts";
import { HOSTNAME, ZONE } from "../../snapshot/selectors.ts";
import { type Cluster, isFounder } from "../model/cluster.ts";
import { type Accept, Finder, findSite } from "../model/finder.ts";
import type { Shape } from "../model/shapes.ts";
import { addScaled, fits, type Profile, type Site, type Tenant } from "../model/site.ts";
import type { Counter } from "../model/topology.ts";
import { type Batch, mostOnOneNode } from "./batches.ts";

const MOST_DOMAINS_TRIED = 8;

export interface Opener {
  /** A new node that takes the Pod, if possible with room for `wanted`. */
  open(shape: Shape, wanted: readonly number[], admits?: (profile: Profile) => boolean): Site | undefined;
  profiles: readonly Profile[];
  /** What the nodes from that index on cost. */
  spent(from: number): number;
}

export class Filler {
  readonly #cluster: Cluster;
  readonly #opener: Opener | undefined;
  readonly #accept: Accept | undefined;
  /** The batches that must be near the Pods of each counter. */
  readonly #followers = new Map<Counter, Batch[]>();

  constructor(cluster: Cluster, { opener, accept }: { opener?: Opener; accept?: Accept } = {}) {
    this.#cluster = cluster;
    this.#opener = opener;
    this.#accept = accept;
  }

  /** What it cannot place stays in the batches. */
  fill(batches: readonly Batch[]): void {
    this.#followers.clear();
    for (const batch of batches)
      for (const counter of batch.shape.joins) remember(this.#followers, counter, () => []).push(batch);
    // One Pod's place can open one for another, through affinity or spread.
    for (let waiting = batches, before = Infinity; countIn(waiting) < before; ) {
      before = waiting === batches ? Infinity : countIn(waiting);
      for (const batch of waiting) if (batch.tenants.length > 0) this.#start(batch);
      waiting = waiting.filter(
        ({ shape, tenants }) => tenants.length > 0 && shape.joins.length + shape.spreads.length > 0,
      );
      if (waiting.length === 0) return;
    }
  }

  #start(batch: Batch): void {
    const { shape } = batch;
    const bond = isFounder(shape) ? shape.joins.find(({ key }) => key !== HOSTNAME) : undefined;
    if (bond)
      this.#placeTogether(this.#followers.get(bond)?.toSorted((a) => (a === batch ? -1 : 0)) ?? [], bond.key);
    else if (batch.tenants.length > 1 && shape.claims.some(({ unbound }) => unbound))
      this.#placeTogether([batch], ZONE);
    else this.#place(batch);
  }

  /** The first Pod decides the zone for all, so each zone is tried. */
  #placeTogether(crew: readonly Batch[], key: string): void {
    const cluster = this.#cluster;
    const first = cluster.sites.length;
    const attempt = (domain: string | undefined): void => {
      for (const batch of crew)
        this.#place(batch, domain === undefined ? undefined : ({ labels }) => labels[key] === domain);
    };
    let best: { domain?: string; left: number; spent: number } = { left: countIn(crew), spent: 0 };
    for (const domain of this.#domainsFor((crew[0] as Batch).shape, key)) {
      const undo = cluster.checkpoint();
      attempt(domain);
      const outcome = { domain, left: countIn(crew), spent: this.#opener?.spent(first) ?? 0 };
      if (outcome.left === 0 && cluster.sites.length === first) return;
      if ((outcome.left - best.left || outcome.spent - best.spent) < 0) best = outcome;
      undo();
    }
    attempt(best.domain);
  }

  #domainsFor(shape: Shape, key: string): Set<string> {
    const domains = new Set<string>();
    const note = (profile: Profile): void => {
      const domain = profile.labels[key];
      if (domain !== undefined && !shape.filter.whyNot(profile)) domains.add(domain);
    };
    let site = this.#cluster.withRoom(shape.size, 0);
    for (let seen = 0; site && seen < 100 && domains.size < MOST_DOMAINS_TRIED; seen++) {
      note(site.profile);
      site = this.#cluster.withRoom(shape.size, site.index + 1);
    }
    for (const profile of this.#opener?.profiles ?? []) note(profile);
    return domains;
  }

  #place(batch: Batch, admits?: (profile: Profile) => boolean): void {
    const { shape, tenants } = batch;
    const accept: Accept | undefined = admits
      ? (site) => admits(site.profile) && this.#accept?.(site) !== false
      : this.#accept;
    if (!shape.tied && tenants.length === 1) {
      const site = findSite(this.#cluster, shape, accept) ?? this.#opener?.open(shape, shape.size, admits);
      if (site) this.#put(batch, site);
      return;
    }
    const company = this.#companyOf(batch);
    const wanted = [...shape.size];
    for (const [follower, each] of company) addScaled(wanted, follower.shape.size, each);
    const finder = new Finder(this.#cluster, shape, accept);
    const roomy = new Finder(
      this.#cluster,
      shape,
      (site) => fits(wanted, site.free) && accept?.(site) !== false,
    );
    let isHopeless = company.length === 0;
    while (tenants.length > 0) {
      let site = isHopeless ? undefined : (roomy.next() ?? this.#opener?.open(shape, wanted, admits));
      isHopeless ||= !site;
      site ??= finder.next() ?? this.#opener?.open(shape, shape.size, admits);
      if (!site) return;
      this.#put(batch, site);
      for (const [follower, each] of company) {
        for (let count = 0; count < each && follower.tenants.length > 0; count++)
          if (!this.#cluster.whyNot(follower.shape, site)) this.#put(follower, site);
      }
      // Those that must be on one host have no second choice of it.
      isHopeless ||= company.some(([follower]) => follower === batch);
    }
  }

  /** The Pods that must share a host with one of the batch, and how many of each kind go with each. */
  #companyOf(batch: Batch): [Batch, number][] {
    const { shape, tenants } = batch;
    const bonds = shape.counts.filter(({ key }) => key === HOSTNAME);
    const followers = new Set(bonds.flatMap((counter) => this.#followers.get(counter) ?? []));
    const isOneHost = followers.has(batch);
    if (isOneHost && !isFounder(shape)) return [];
    return [...followers].flatMap((follower): [Batch, number][] => {
      const left = follower.tenants.length - Number(follower === batch);
      const each = Math.min(
        isOneHost ? left : Math.ceil(left / tenants.length),
        mostOnOneNode(follower.shape),
      );
      return each > 0 ? [[follower, each]] : [];
    });
  }

  #put({ tenants }: Batch, site: Site): void {
    const tenant = tenants.pop() as Tenant;
    this.#cluster.put(tenant, site);
    this.#cluster.onUndo(() => tenants.push(tenant));
  }
}

export function countIn(batches: readonly Batch[]): number {
  return batches.reduce((sum, { tenants }) => sum + tenants.length, 0);
}
