// From load and watts to replicas.
import type { Line } from "../services/service-model.ts";
import type { Doubt, Outlook, Prospect } from "./outlook.ts";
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

/** How much of their request the Pods may use when the load is at its bound. */
const BUSIEST = 0.9;
/** An HPA lets its Pods run this far over their target, and a floor should ask for no more than it would. */
const TOLERANCE = 1.1;

type Level = Omit<Prospect, "at">;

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
  const size = (at: Level): Size => {
    const parts = [...partsOf(at, spec, target, coresByLoad)];
    const known = parts.filter((part) => typeof part === "number");
    return {
      // 2.1 / 0.7 is a little more than 3.
      replicas: known.length > 0 ? Math.ceil(Math.max(0, ...known) - 1e-9) + 0 : undefined,
      missing: parts.find((part) => typeof part === "string"),
    };
  };
  const now = size({ ...present, bound: present.load });
  const sizes = prospects.map(({ at, load = present.load, bound = present.load, watts }) => ({
    at,
    ...size({ load, bound, watts }),
  }));
  const missing = (sizes.length > 0 ? sizes : [now]).find((one) => one.missing)?.missing;
  return {
    present: now.replicas,
    ahead: missing ? [] : sizes.map(({ at, replicas = 0 }) => ({ at, replicas })),
    doubt: missing && doubt?.reason !== "NoData" ? { reason: "NoSizing", message: missing } : doubt,
  };
}

/** Each way to size that the spec asks for gives replicas, or says what it lacks. */
function* partsOf(
  { load, bound, watts }: Level,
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
      : by(bound, "load is", (known) => (known > aboveLoad ? replicas : 0));
  if (loadPerReplica) yield by(bound, "load is", (known) => known / loadPerReplica);
  if (wattsPerReplica) yield by(watts, "watts are", (known) => known / wattsPerReplica);
  if (rules.length > 0 || loadPerReplica || wattsPerReplica) return;
  const cores = coresPerReplica(spec, target);
  if (!coresByLoad)
    yield "it has no model yet of the CPU that its load takes; `ebbtide energy services` says when one under `services` is ready, or state `loadPerReplica`";
  else if (!cores) yield "its Pods request no CPU; give them a request, or state `loadPerReplica`";
  else {
    const coresAt = (known: number): number => coresByLoad[0] + coresByLoad[1] * known;
    yield by(load, "load is", (known) => coresAt(known) / cores / (target.hpas.length > 0 ? TOLERANCE : 1));
    // The target leaves room for surprises, and so does the bound: the two are not added.
    const busiest = Math.max(cores, BUSIEST * (target.pod.requests.cpu ?? 0));
    yield by(bound, "load is", (known) => coresAt(known) / busiest);
  }
}

function coresPerReplica({ cpuTarget }: ScalerSpec, { pod, hpas }: Target): number {
  const goal = cpuTarget ? { share: cpuTarget } : (hpas[0]?.cpuTarget ?? { share: DEFAULT_CPU_TARGET });
  return "cores" in goal ? goal.cores : goal.share * (pod.requests.cpu ?? 0);
}
