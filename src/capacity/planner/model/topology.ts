// Counts of Pods for each zone, host or other domain, kept up to date as Pods come and go.
import { HOSTNAME } from "../../snapshot/selectors.ts";
import type { Profile, Site } from "./site.ts";

export function domainOf({ name, profile }: Site, key: string): string | undefined {
  // Planned nodes share a profile, but each is a host of its own.
  return key === HOSTNAME && profile.name === "" ? name : profile.labels[key];
}

function bump(counts: Map<string, number>, domain: string, by: number): number {
  const count = (counts.get(domain) ?? 0) + by;
  if (count === 0) counts.delete(domain);
  else counts.set(domain, count);
  return count;
}

/** The domains that a spread constraint looks at: those of the nodes that its Pod could use. */
export class Domains {
  readonly key: string;
  /** How many nodes each has. */
  readonly nodes = new Map<string, number>();
  readonly #admits: (profile: Profile) => boolean;
  readonly #verdicts = new Map<Profile, boolean>();

  constructor(key: string, admits: (profile: Profile) => boolean) {
    this.key = key;
    this.#admits = admits;
  }

  of(site: Site): string | undefined {
    let verdict = this.#verdicts.get(site.profile);
    if (verdict === undefined) this.#verdicts.set(site.profile, (verdict = this.#admits(site.profile)));
    return verdict ? domainOf(site, this.key) : undefined;
  }

  count(site: Site, by: 1 | -1): void {
    const domain = this.of(site);
    if (domain !== undefined) bump(this.nodes, domain, by);
  }
}

export class Counter {
  readonly id: number;
  readonly key: string;
  /** Only for a spread constraint. */
  readonly domains: Domains | undefined;
  /** Without the domains that have none. */
  readonly counts = new Map<string, number>();
  /** How many domains have each count. */
  readonly #levels: number[] = [];
  #lowest = 1;

  constructor(id: number, key: string, domains?: Domains) {
    this.id = id;
    this.key = key;
    this.domains = domains;
  }

  count(site: Site, by: 1 | -1): void {
    const domain = this.domains ? this.domains.of(site) : domainOf(site, this.key);
    if (domain === undefined) return;
    const count = bump(this.counts, domain, by);
    this.#levels[count] = (this.#levels[count] ?? 0) + 1;
    this.#levels[count - by] = (this.#levels[count - by] ?? 0) - 1;
    if (count > 0 && count < this.#lowest) this.#lowest = count;
  }

  /** `undefined` where the node lacks the label. */
  at(site: Site): number | undefined {
    const domain = domainOf(site, this.key);
    return domain === undefined ? undefined : (this.counts.get(domain) ?? 0);
  }

  /** The count of the emptiest domain. */
  least(minDomains: number): number {
    const domains = this.domains?.nodes.size ?? 0;
    if (domains < minDomains || this.counts.size < Math.max(domains, 1)) return 0;
    while (!this.#levels[this.#lowest]) this.#lowest++;
    return this.#lowest;
  }
}
