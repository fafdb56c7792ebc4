// From load and watts to replicas.
import type { Line } from "../services/service-model.ts";
import type { Doubt, Outlook } from "./outlook.ts";
import { DEFAULT_CPU_TARGET, type ScalerSpec } from "./spec.ts";
import type { Target } from "./target.ts";

/** What an outlook comes to in replicas, before any guard rail. */
export interface Need {
  /** At least this many serve the present load. */
  present: number | undefined;
  /** One for each prospect, unless it cannot be sized. */
  ahead: { at: number; replicas: number }[];
  doubt?: Doubt | { reason: "NoSizing"; message: string };
}

interface Size {
  /** By what is known. */
  replicas: number | undefined;
  missing: string | undefined;
}

export function needOf(
  { present, prospects, doubt }: Outlook,
  spec: ScalerSpec,
  target: Target,
  coresByLoad: Line | undefined,
): Need {
  const size = (load: number | undefined, watts: number | undefined): Size => {
    const parts = [...partsOf(load, watts, spec, target, coresByLoad)];
    const known = parts.filter((part) => typeof part === "number");
    return {
      // 2.1 / 0.7 is a little more than 3.
      replicas: known.length > 0 ? Math.ceil(Math.max(0, ...known) - 1e-9) + 0 : undefined,
      missing: parts.find((part) => typeof part === "string"),
    };
  };
  const now = size(present.load, present.watts);
  const sizes = prospects.map(({ at, bound, watts }) => ({ at, ...size(bound ?? present.load, watts) }));
  const missing = (sizes.length > 0 ? sizes : [now]).find((one) => one.missing)?.missing;
  return {
    present: now.replicas,
    ahead: missing ? [] : sizes.map(({ at, replicas = 0 }) => ({ at, replicas })),
    doubt: missing && doubt?.reason !== "NoData" ? { reason: "NoSizing", message: missing } : doubt,
  };
}

/** Each way to size that the spec asks for gives replicas, or says what it lacks. */
function* partsOf(
  load: number | undefined,
  watts: number | undefined,
  spec: ScalerSpec,
  target: Target,
  coresByLoad: Line | undefined,
): Generator<number | string> {
  const by = (value: number | undefined, what: string, size: (known: number) => number): number | string =>
    value !== undefined && Number.isFinite(value) ? size(value) : `its ${what} not known`;
  const { rules, loadPerReplica, wattsPerReplica } = spec;
  for (const { aboveLoad, aboveWatts = 0, replicas } of rules)
    yield aboveLoad === undefined
      ? by(watts, "watts are", (known) => (known > aboveWatts ? replicas : 0))
      : by(load, "load is", (known) => (known > aboveLoad ? replicas : 0));
  if (loadPerReplica) yield by(load, "load is", (known) => known / loadPerReplica);
  if (wattsPerReplica) yield by(watts, "watts are", (known) => known / wattsPerReplica);
  if (rules.length > 0 || loadPerReplica || wattsPerReplica) return;
  const cores = coresPerReplica(spec, target);
  if (!coresByLoad)
    yield "it has no model yet of the CPU that its load takes; `ebbtide energy services` says when one under `services` is ready, or state `loadPerReplica`";
  else if (!cores) yield "its Pods request no CPU; give them a request, or state `loadPerReplica`";
  else yield by(load, "load is", (known) => (coresByLoad[0] + coresByLoad[1] * known) / cores);
}

function coresPerReplica({ cpuTarget }: ScalerSpec, { pod, hpas }: Target): number {
  const goal = cpuTarget ? { share: cpuTarget } : (hpas[0]?.cpuTarget ?? { share: DEFAULT_CPU_TARGET });
  return "cores" in goal ? goal.cores : goal.share * (pod.requests.cpu ?? 0);
}
