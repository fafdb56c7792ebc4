// The scalers of one cluster, from the configuration and from resources.
import { formatPath } from "../../formats/input-error.ts";
import { problemsOf } from "../../formats/validation.ts";
import type { ServiceSpec } from "../settings/sections.ts";
import type { Remark } from "./controller.ts";
import { keyOf, type TargetName } from "./objects.ts";
import type { Resource } from "./resources.ts";
import { hasSignal, lacksLoad, type ScalerSpec, scalerSpec } from "./spec.ts";

interface Named {
  /** A configured service's name, or a resource's `namespace/name`. */
  name: string;
  resource?: Resource;
}

export interface Scaler extends Named {
  spec: ScalerSpec;
  target: TargetName;
  /** The configured service of the same workload, which has the model and the stored history. */
  service?: ServiceSpec;
}

export interface Broken extends Named {
  fault: Remark;
  /** A slip in an edit must not take away capacity, so its floor stays where it is. */
  keepsFloor: boolean;
}

interface Offered {
  forecasts: readonly string[];
  hasPrometheus: boolean;
}

export function isResource(name: string): boolean {
  return name.includes("/");
}

export function rosterOf(
  services: readonly ServiceSpec[],
  resources: readonly Resource[],
  offered: Offered,
): (Scaler | Broken)[] {
  const age = ({ metadata }: Resource): string => `${String(metadata?.creationTimestamp)} ${metadata?.name}`;
  const all = [
    ...services
      .filter(hasSignal)
      .map((service): Scaler => ({ name: service.name, spec: service, target: targetOf(service), service })),
    ...resources
      .toSorted((a, b) => (age(a) < age(b) ? -1 : 1))
      .map((resource) => readResource(resource, services, offered)),
  ];
  // Of those that would act on one workload, the configuration comes first and then the oldest resource.
  const actors = new Map<string, string>();
  return all.map((scaler) => {
    if ("fault" in scaler || scaler.spec.mode !== "act") return scaler;
    const key = keyOf(scaler.target);
    const first = actors.get(key);
    if (first === undefined) actors.set(key, scaler.name);
    if (first === undefined) return scaler;
    const fault = { reason: "Conflict", message: `${first} scales the ${key} already` };
    return { name: scaler.name, resource: scaler.resource, fault, keepsFloor: false };
  });
}

function targetOf({ namespace, target, workload, name }: ServiceSpec): TargetName {
  return { namespace, kind: target.kind, name: target.name ?? workload ?? name };
}

function readResource(
  resource: Resource,
  services: readonly ServiceSpec[],
  offered: Offered,
): Scaler | Broken {
  const { namespace = "", name: own = "" } = resource.metadata ?? {};
  const named = { name: `${namespace}/${own}`, resource };
  const broken = (message: string): Broken => ({
    ...named,
    fault: { reason: "InvalidSpec", message },
    keepsFloor: resource.spec?.mode === "act",
  });
  const wanted = (resource.spec?.target as { name?: unknown } | undefined)?.name ?? own;
  const service = services.find((known) => known.namespace === namespace && targetOf(known).name === wanted);
  const written = { load: service?.load, ...resource.spec };
  const { data: spec, error } = scalerSpec.safeParse(written);
  if (!spec) {
    const problems = problemsOf(error.issues, written);
    return broken(
      problems.map(({ path, message }) => `${formatPath(["spec", ...path])}: ${message}`).join("; "),
    );
  }
  if (!hasSignal(spec)) return broken("spec: give `load`, `forecast` or `rules`");
  if (lacksLoad(spec)) return broken("spec.load: `loadPerReplica` and `aboveLoad` need this");
  if (spec.load && !offered.hasPrometheus)
    return broken("spec.load: this needs a Prometheus, which an admin names in energy.prometheus");
  if (spec.forecast && !offered.forecasts.includes(spec.forecast))
    return broken(`spec.forecast: no admin has named "${spec.forecast}" in scaler.forecasts`);
  return {
    ...named,
    spec,
    target: { namespace, kind: spec.target.kind, name: spec.target.name ?? own },
    service,
  };
}
