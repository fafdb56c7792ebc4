// Turns affinity, anti-affinity and spread into counters, and finds the counters that each Pod adds to.
import { remember } from "../../../formats/maps.ts";
import type { PodMatch, PodRules, PodTerm, Spread } from "../../snapshot/pod-rules.ts";
import { type Labels, labelsOf, meetsAny, selects, untolerated } from "../../snapshot/selectors.ts";
import { SelectorIndex } from "./selector-index.ts";
import { Counter, Domains } from "./topology.ts";

export interface SpreadCheck {
  counter: Counter;
  maxSkew: number;
  minDomains: number;
  /** 1 where the Pod matches its own selector. */
  self: number;
}

export interface Ties {
  /** What the Pod adds to. */
  counts: Counter[];
  /** Its domain must have none of these. */
  avoids: Counter[];
  /** Its domain must have some of each. */
  joins: Counter[];
  spreads: SpreadCheck[];
}

interface Watcher {
  counter: Counter;
  /** A Pod must meet them all. */
  matches: PodMatch[];
  /** For anti-affinity, which works both ways: the Pods that have this term. */
  holders?: Counter;
}

interface Own extends Omit<Ties, "spreads"> {
  spreads: [Counter, Spread][];
}

export class Relations {
  readonly domains = new Map<string, Domains>();
  readonly keys = new Set<string>();
  readonly #namespaces: ReadonlyMap<string, Labels>;
  readonly #watchers = new Map<string, Watcher>();
  readonly #index = new SelectorIndex<Watcher>();
  readonly #own = new Map<PodRules, Own>();
  #counters = 0;

  /** It needs the rules of all Pods at the start, since a counter that came later would have missed some. */
  constructor(rules: Iterable<PodRules>, namespaces: ReadonlyMap<string, Labels>) {
    this.#namespaces = namespaces;
    for (const one of rules) this.#own.set(one, this.#compile(one));
  }

  tiesOf(rules: PodRules, labels: Labels, terminating: boolean): Ties {
    const own = this.#own.get(rules) as Own;
    const matched = this.#index
      .find(labels)
      .filter(({ matches }) => matches.every((match) => this.#meets(match, rules.namespace, labels)))
      .filter(({ counter }) => !(terminating && counter.domains));
    return {
      counts: [...own.counts, ...matched.map(({ counter }) => counter)],
      avoids: [...own.avoids, ...matched.flatMap(({ holders }) => holders ?? [])],
      joins: own.joins,
      spreads: own.spreads.map(([counter, { maxSkew, minDomains, selector }]) => ({
        counter,
        maxSkew,
        minDomains,
        self: selects(selector, labels) ? 1 : 0,
      })),
    };
  }

  #meets({ selector, namespaces, namespaceSelector }: PodMatch, namespace: string, labels: Labels): boolean {
    if (!selects(selector, labels)) return false;
    if (namespaces.includes(namespace)) return true;
    const named = labelsOf({ "kubernetes.io/metadata.name": namespace }, this.#namespaces.get(namespace));
    return selects(namespaceSelector, named);
  }

  #compile(rules: PodRules): Own {
    const avoided = rules.antiAffinity.map((term) => this.#avoidance(term));
    return {
      counts: [...new Set(avoided.flatMap(({ holders }) => holders ?? []))],
      avoids: avoided.map(({ counter }) => counter),
      // The scheduler counts only the Pods that match every one of the terms.
      joins: rules.affinity.map(
        ({ topologyKey }) => this.#watch("join", topologyKey, rules.affinity).counter,
      ),
      spreads: rules.spread.map((spread) => [this.#spreading(spread, rules), spread]),
    };
  }

  #avoidance(term: PodTerm): Watcher {
    const watcher = this.#watch("avoid", term.topologyKey, [term]);
    watcher.holders ??= new Counter(this.#counters++, term.topologyKey);
    return watcher;
  }

  #spreading({ selector, topologyKey, honoursAffinity, honoursTaints }: Spread, rules: PodRules): Counter {
    const keys = rules.spread.map((spread) => spread.topologyKey);
    const { nodeSelector = [], nodeAffinity } = honoursAffinity ? rules : ({} as Partial<PodRules>);
    const tolerations = honoursTaints ? rules.tolerations : undefined;
    const scope = JSON.stringify([topologyKey, keys, nodeSelector, nodeAffinity, tolerations]);
    const admits: ConstructorParameters<typeof Domains>[1] = (node) =>
      keys.every((key) => node.labels[key] !== undefined) &&
      selects(nodeSelector, node.labels) &&
      (!nodeAffinity || meetsAny(nodeAffinity, node)) &&
      !(tolerations && untolerated(node.taints, tolerations));
    const domains = remember(this.domains, scope, () => new Domains(topologyKey, admits));
    // Here alone, an empty selector counts no Pod.
    const match = {
      selector: selector?.length ? selector : null,
      namespaces: [rules.namespace],
      namespaceSelector: null,
    };
    return this.#watch(scope, topologyKey, [match], domains).counter;
  }

  #watch(purpose: string, key: string, matches: PodMatch[], domains?: Domains): Watcher {
    return remember(this.#watchers, JSON.stringify([purpose, key, matches]), () => {
      const watcher = { counter: new Counter(this.#counters++, key, domains), matches };
      this.#index.add(matches[0]?.selector ?? null, watcher);
      this.keys.add(key);
      return watcher;
    });
  }
}
