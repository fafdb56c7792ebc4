// One window of all the clusters, as it is read live or imported.
import { groupBy } from "../../formats/maps.ts";
import type { Estate } from "../estate.ts";
import type { Entries } from "../history/entries.ts";
import type { Metering } from "../metering/metering.ts";
import { ratesAt } from "../site/site.ts";
import type { Span } from "../trace.ts";
import type { Rates } from "./amounts.ts";
import { drawsOf, type NodeWindow } from "./draw.ts";
import { observeRacks } from "./observe.ts";
import { type ClusterWindow, settle } from "./settle.ts";
import type { Share } from "./split.ts";

export interface SettledCluster extends ClusterWindow {
  rates: Rates;
  shares: Share[];
}

export interface Account {
  span: Span;
  clusters: SettledCluster[];
  /** By their place in the configuration. */
  problems: Map<string, string>;
}

export function account(
  estate: Estate,
  span: Span,
  nodesIn: (environment: string) => NodeWindow[],
  entries: Entries,
): Account {
  const { metering } = estate;
  const clusters = estate.environments.map((environment): SettledCluster => {
    const nodes = nodesIn(environment);
    const services = estate.services.filter(({ spec }) => spec.environment === environment);
    const window = {
      environment,
      span,
      nodes,
      draws: drawsOf(nodes, observeRacks(metering, environment, span)),
      loads: new Map(services.map(({ spec, load }) => [spec.name, load?.at(span.from)])),
      trouble: estate.clusters.get(environment)?.trouble,
    };
    const rates = ratesAt(estate.siteOf(environment), span.from);
    return { ...window, rates, shares: settle(window, rates, entries) };
  });
  recordMeters(metering, span, entries);
  return { span, clusters, problems: recordFacilities(estate, span, clusters, entries) };
}

function recordMeters({ meters }: Metering, span: Span, entries: Entries): void {
  for (const { spec, channels } of meters) {
    for (const [subject, channel] of channels) {
      const seen = channel.watts.over(span);
      const name = subject === spec.subject ? spec.name : `${spec.name}/${subject}`;
      entries.record({ kind: "meter", environment: spec.environment, name }, span, {
        watts: seen?.mean,
        covered_ms: seen?.coveredMs,
        quality: seen && 0,
        cause: channel.causeIn(span) ?? (seen ? undefined : "no reading"),
      });
    }
  }
}

function recordFacilities(
  estate: Estate,
  span: Span,
  clusters: SettledCluster[],
  entries: Entries,
): Map<string, string> {
  const wattsOf = (name: string): number | undefined => {
    const spec = estate.metering.meters.find((meter) => meter.spec.name === name)?.spec;
    return spec && estate.metering.over(spec, span)?.watts;
  };
  const problems = new Map<string, string>();
  for (const [cooling, own] of groupBy(clusters, ({ environment }) => estate.siteOf(environment).pue)) {
    if (typeof cooling === "number") continue;
    const { meter, itMeter } = cooling.spec;
    const ofNodes = own
      .flatMap(({ nodes, draws }) =>
        nodes.map((node) => draws.get(node.machine.name)?.watts ?? (node.presence > 0 ? NaN : 0)),
      )
      .reduce((sum, watts) => sum + watts, 0);
    const problem = cooling.record(
      span,
      wattsOf(meter),
      itMeter ? wattsOf(itMeter) : ofNodes || undefined,
      entries,
    );
    if (problem) problems.set(`the PUE from ${meter}`, problem);
  }
  return problems;
}
