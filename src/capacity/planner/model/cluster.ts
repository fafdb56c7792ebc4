// The scheduler's filters over a cluster that can be changed and changed back.
import type { HostPort } from "../../snapshot/pod-rules.ts";
import { HOSTNAME } from "../../snapshot/selectors.ts";
import { ClaimLedger } from "./claim-ledger.ts";
import type { SpreadCheck } from "./relations.ts";
import { RoomIndex } from "./room-index.ts";
import type { Shape, Shapes } from "./shapes.ts";
import { addScaled, type Profile, type Site, type Tenant } from "./site.ts";
import { domainOf } from "./topology.ts";

export const SKEWED = "it would skew the spread too far";

export class Cluster {
  readonly shapes: Shapes;
  /** In the order in which they are filled. */
  readonly sites: Site[] = [];
  readonly hosts = new Map<string, Site>();
  readonly #shortages: string[];
  readonly #claims: ClaimLedger;
  #room: RoomIndex | undefined;
  #undo: (() => void)[] | undefined;

  constructor(shapes: Shapes) {
    this.shapes = shapes;
    this.#shortages = [...shapes.resources.keys()].map((name) =>
      name === "pods" ? "too many Pods" : `too little ${name}`,
    );
    this.#claims = new ClaimLedger(shapes.resources);
  }

  /** Ends the loading. `tenants` are all that may be placed from now on. */
  begin(tenants: readonly Tenant[]): void {
    const floor = this.#shortages.map(() => Infinity);
    for (const { shape } of tenants)
      for (let index = 0; index < floor.length; index++)
        floor[index] = Math.min(floor[index] as number, shape.size[index] as number);
    this.#room = new RoomIndex(this.sites, tenants.length > 0 ? floor : floor.fill(0));
    this.#undo = [];
  }

  /** Gives a function that undoes all that is changed from now on. */
  checkpoint(): () => void {
    const log = this.#undo ?? [];
    const { length } = log;
    return () => {
      this.#undo = undefined;
      while (log.length > length) log.pop()?.();
      this.#undo = log;
    };
  }

  onUndo(revert: () => void): void {
    this.#undo?.push(revert);
  }

  add(name: string, profile: Profile, capacity: readonly number[], open = true): Site {
    const site: Site = {
      index: this.sites.length,
      name,
      profile,
      capacity,
      free: [...capacity],
      tenants: [],
      open,
    };
    this.sites.push(site);
    this.#present(site, 1);
    this.#room?.update(site.index);
    this.onUndo(() => {
      this.#present(site, -1);
      this.sites.pop();
      this.#room?.update(site.index);
    });
    return site;
  }

  /** Empties a node and closes it. With `lingers`, its Node stays, and so does its domain. */
  remove(site: Site, lingers = false): void {
    this.close(site);
    for (const tenant of site.tenants.toReversed()) this.take(tenant, site);
    if (lingers) return;
    this.#present(site, -1);
    this.onUndo(() => this.#present(site, 1));
  }

  close(site: Site): void {
    const { open } = site;
    site.open = false;
    this.#room?.update(site.index);
    this.onUndo(() => {
      site.open = open;
      this.#room?.update(site.index);
    });
  }

  put(tenant: Tenant, site: Site): void {
    site.tenants.push(tenant);
    tenant.site = site;
    this.#count(tenant.shape, site, 1);
    this.#undo?.push(() => this.take(tenant, site));
  }

  take(tenant: Tenant, site: Site): void {
    site.tenants.splice(site.tenants.lastIndexOf(tenant), 1);
    tenant.site = undefined;
    this.#count(tenant.shape, site, -1);
    this.#undo?.push(() => this.put(tenant, site));
  }

  /** The first open node from that index on that has the resources. */
  withRoom(size: readonly number[], from: number): Site | undefined {
    return this.#room?.find(size, from);
  }

  whyNot(shape: Shape, site: Site): string | undefined {
    return this.whyNotButForSpread(shape, site) ?? (shape.tied ? this.#whyNotSpread(shape, site) : undefined);
  }

  whyNotButForSpread(shape: Shape, site: Site): string | undefined {
    const refusal = shape.obstacle ?? shape.filter.whyNot(site.profile);
    if (refusal) return refusal;
    const { size } = shape;
    for (let index = 0; index < size.length; index++) {
      const wanted = size[index] as number;
      if (wanted > 0 && wanted > (site.free[index] as number)) return this.#shortages[index];
    }
    if (!shape.tied) return undefined;
    for (const counter of shape.avoids) if (counter.at(site)) return "Pod anti-affinity forbids it";
    if (shape.joins.length > 0 && !joins(shape, site)) return "its Pod affinity is not met";
    const taken = shape.ports.find((port) => site.ports?.some((other) => clash(port, other)));
    if (taken) return `host port ${taken.port} is taken`;
    return shape.claims.length > 0 ? this.#claims.whyNot(shape.claims, site, size) : undefined;
  }

  #whyNotSpread({ spreads }: Shape, site: Site): string | undefined {
    for (const { counter } of spreads)
      if (counter.at(site) === undefined)
        return `the label ${counter.key}, which it spreads over, is missing`;
    return spreads.some((spread) => skews(spread, site)) ? SKEWED : undefined;
  }

  #count(shape: Shape, site: Site, by: 1 | -1): void {
    addScaled(site.free, shape.size, -by);
    if (shape.tied) {
      for (const counter of shape.counts) counter.count(site, by);
      if (shape.ports.length > 0) site.ports = site.tenants.flatMap((tenant) => tenant.shape.ports);
      this.#claims.count(shape.claims, site, by);
    }
    if (site.open) this.#room?.update(site.index);
  }

  #present(site: Site, by: 1 | -1): void {
    for (const domains of this.shapes.relations.domains.values()) domains.count(site, by);
    const host = domainOf(site, HOSTNAME);
    if (host !== undefined && by > 0) this.hosts.set(host, site);
  }
}

/** Whether this Pod would be the first of a set that only has to be together, and so may go anywhere. */
export function isFounder(shape: Shape): boolean {
  return (
    shape.joins.length > 0 &&
    shape.joins.every((counter) => counter.counts.size === 0 && shape.counts.includes(counter))
  );
}

export function skews({ counter, self, maxSkew, minDomains }: SpreadCheck, site: Site): boolean {
  return (counter.at(site) ?? 0) + self - counter.least(minDomains) > maxSkew;
}

function joins(shape: Shape, site: Site): boolean {
  const needed = isFounder(shape) ? 0 : 1;
  return shape.joins.every((counter) => (counter.at(site) ?? -1) >= needed);
}

function clash(a: HostPort, b: HostPort): boolean {
  return (
    a.port === b.port && a.protocol === b.protocol && (!a.address || !b.address || a.address === b.address)
  );
}
