// What the sections mean together.
import type { Path, Problem } from "../../formats/input-error.ts";
import { suggest } from "../../formats/suggestion.ts";
import type { EnergySections, ServiceSpec } from "./sections.ts";

/** Above what the largest of each kind draws. */
export const MOST_WATTS = { node: 20_000, rack: 150_000, facility: 1e9 };

export interface MeterSpec {
  name: string;
  environment: string;
  kind: keyof typeof MOST_WATTS;
  /** The node, the rack, or the meter itself. A reading may name another node. */
  subject: string;
  feed?: string;
  /** Those in a rack. */
  nodes: string[];
  everyMs?: number;
  maxWatts: number;
}

export interface EnergySpecs {
  /** The environments whose nodes and Pods are followed. */
  clusters: string[];
  meters: MeterSpec[];
  services: ServiceSpec[];
}

/** `implied` are the clusters to follow where `energy.clusters` is not written. */
export function specsIn({ energy, meters, services }: EnergySections, implied: string[]): EnergySpecs {
  const clusters = energy.clusters ? Object.keys(energy.clusters) : implied;
  const [only = "kubernetes"] = clusters;
  return {
    clusters,
    meters: Object.entries(meters).map(([name, meter]) => {
      const kind = meter.facility ? "facility" : (meter.rack ?? meter.nodes) ? "rack" : "node";
      return {
        name,
        environment: meter.environment ?? only,
        kind,
        subject: meter.node ?? meter.rack ?? name,
        feed: meter.feed,
        nodes: meter.nodes ?? [],
        everyMs: meter.every,
        maxWatts: meter.maxWatts ?? MOST_WATTS[kind],
      };
    }),
    services: Object.entries(services).map(([name, service]) => ({
      ...service,
      name,
      environment: service.environment ?? only,
    })),
  };
}

export function checkSpecs(sections: EnergySections, specs: EnergySpecs): Problem[] {
  return [...checkEnvironments(sections, specs), ...checkMeters(sections, specs), ...checkCooling(sections)];
}

function* checkEnvironments(sections: EnergySections, { clusters }: EnergySpecs): Generator<Problem> {
  for (const part of ["meters", "services"] as const) {
    const entries = Object.entries<{ environment?: string; facility?: boolean }>(sections[part]);
    for (const [name, { environment, facility }] of entries) {
      const path = [part, name];
      if (environment !== undefined && !clusters.includes(environment))
        yield {
          path: [...path, "environment"],
          message: `"${environment}" is not under energy.clusters; ${suggest(environment, clusters)}`,
        };
      if (environment === undefined && clusters.length > 1 && !facility)
        yield { path, atKey: true, message: `say which \`environment\` it is in: ${clusters.join(" or ")}` };
    }
  }
}

function* checkMeters({ meters: written }: EnergySections, { meters }: EnergySpecs): Generator<Problem> {
  const feedsOf = new Map<string, MeterSpec[]>();
  const rackOf = new Map<string, string>();
  for (const meter of meters) {
    const { name, environment, kind, subject, feed } = meter;
    const path = ["meters", name];
    const { node, rack, nodes, facility } = written[name] ?? {};
    if ([node, rack ?? nodes, facility].filter(Boolean).length > 1)
      yield {
        path,
        atKey: true,
        message: "a meter measures a `node`, a `rack` or the `facility`; choose one",
      };
    for (const member of meter.nodes) {
      const other = rackOf.get(`${environment} ${member}`) ?? subject;
      if (other !== subject) yield { path: [...path, "nodes"], message: `${member} is in the rack ${other}` };
      rackOf.set(`${environment} ${member}`, subject);
    }
    if (kind !== "node") continue;
    const others = feedsOf.get(`${environment} ${subject}`) ?? [];
    const twin = others.find((other) => !feed || !other.feed || other.feed === feed);
    if (twin)
      yield {
        path,
        atKey: true,
        message: `${twin.name} measures the node ${subject} already; if these are two feeds to be summed, give each a \`feed\` of its own`,
      };
    feedsOf.set(`${environment} ${subject}`, [...others, meter]);
  }
}

function* checkCooling({ energy, meters }: EnergySections): Generator<Problem> {
  const known = Object.keys(meters).filter((name) => meters[name]?.facility);
  const sites = [
    { path: ["energy"] as Path, site: energy },
    ...Object.entries(energy.clusters ?? {}).map(([name, site]) => ({
      path: ["energy", "clusters", name],
      site,
    })),
  ];
  for (const { path, site } of sites) {
    for (const key of ["meter", "itMeter"] as const) {
      const name = typeof site.pue === "object" ? site.pue[key] : undefined;
      if (name !== undefined && !known.includes(name))
        yield { path: [...path, "pue", key], message: `no meter "${name}" has \`facility: true\`` };
    }
  }
}
