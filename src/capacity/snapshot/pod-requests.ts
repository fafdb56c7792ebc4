import type { Container, PodObject } from "./pod-schema.ts";
import { addTo, type Resources, raiseTo, resourcesOf } from "./resources.ts";

const POD_LEVEL = /^(cpu|memory|hugepages-.*)$/;

export function isSidecar({ restartPolicy }: Container): boolean {
  return restartPolicy === "Always";
}

/** What the scheduler sets aside for a Pod. */
export function requestsOf({ spec, status }: PodObject): Resources {
  const statuses = [...(status?.containerStatuses ?? []), ...(status?.initContainerStatuses ?? [])];
  const asked = ({ name, resources }: Container): Record<string, number> => {
    // The API server fills a missing request in from the limit, but a DaemonSet's template is as it was written.
    const wanted = resourcesOf({ ...resources?.limits, ...resources?.requests });
    const actual = statuses.find((found) => found.name === name);
    if (!actual?.resources) return wanted;
    // In the middle of a resize, the larger amount counts.
    return raiseTo(
      raiseTo(wanted, resourcesOf(actual.resources.requests)),
      resourcesOf(actual.allocatedResources),
    );
  };

  const total: Record<string, number> = {};
  const sidecars: Record<string, number> = {};
  const initPeak: Record<string, number> = {};
  for (const container of spec.containers ?? []) addTo(total, asked(container));
  for (const container of spec.initContainers ?? []) {
    if (isSidecar(container)) addTo(sidecars, asked(container));
    else raiseTo(initPeak, addTo(asked(container), sidecars));
  }
  const requests = raiseTo(addTo(total, sidecars), initPeak);

  const whole = {
    ...resourcesOf(spec.resources?.limits),
    ...requests,
    ...resourcesOf(spec.resources?.requests),
  };
  for (const name in whole) if (POD_LEVEL.test(name)) requests[name] = whole[name] ?? 0;
  return addTo(addTo(requests, resourcesOf(spec.overhead)), { pods: 1 });
}
