import type { Estate } from "../../energy/estate.ts";
import type { OpenMeter } from "../../energy/metering/metering.ts";
import { MOST_WATTS } from "../../energy/settings/specs.ts";
import { InputError } from "../../formats/input-error.ts";
import { PrometheusMeter } from "../../plugins/meters/prometheus/meter.ts";

interface Wish {
  query?: string;
  nodeLabel: string;
  withoutMeters: boolean;
}

/** What is imported stays, so it refuses rather than store estimates where readings were meant. */
export function metersToImport(
  { metering, clusters }: Estate,
  { query, nodeLabel, withoutMeters }: Wish,
): OpenMeter[] {
  const remembering = metering.meters.filter(({ meter }) => meter.history !== undefined);
  const sources = [...clusters].flatMap(([environment, { setup }]) =>
    setup.prometheus ? { environment, prometheus: setup.prometheus } : [],
  );
  if (sources.length === 0 && (query !== undefined || remembering.length === 0))
    throw new InputError("there is nothing to import from; name a Prometheus in energy.prometheus");
  if (withoutMeters) return [];
  if (query !== undefined) {
    const asked = sources.map(
      ({ environment, prometheus }): OpenMeter => ({
        spec: { name: "query", environment, kind: "node", subject: "", nodes: [], maxWatts: MOST_WATTS.node },
        meter: new PrometheusMeter(prometheus, { url: "", query, nodeLabel, scale: 1 }),
      }),
    );
    return [...asked, ...remembering.filter(({ spec }) => spec.kind !== "node")];
  }
  if (remembering.length === 0 && metering.meters.length > 0)
    throw new InputError(
      "no meter remembers its past; give a query for each node's watts (--query), or take them from the curves (--without-meters)",
    );
  return remembering;
}
