import { remember } from "../../../formats/maps.ts";
import type { Pod } from "../../snapshot/pod.ts";
import type { HostPort, PodRules } from "../../snapshot/pod-rules.ts";
import type { Resources } from "../../snapshot/resources.ts";
import type { Labels } from "../../snapshot/selectors.ts";
import type { Snapshot } from "../../snapshot/snapshot.ts";
import type { AttachLimits } from "../../snapshot/storage.ts";
import { NodeFilter } from "./node-filter.ts";
import { Relations, type Ties } from "./relations.ts";
import type { Tenant } from "./site.ts";
import { ATTACHMENTS, type OpenClaim, type VolumeNeeds, Volumes } from "./volumes.ts";

/** Pods of one shape are all the same to the scheduler. */
export interface Shape extends Ties {
  /** By the index of each resource. */
  size: readonly number[];
  filter: NodeFilter;
  ports: HostPort[];
  claims: OpenClaim[];
  /** Why no node would do. */
  obstacle: string | undefined;
  /** Where it may go depends on more than room and its filter, or decides that for others. */
  tied: boolean;
}

interface Family {
  common: Omit<Shape, "size">;
  drivers: string[];
  shapes: Map<Resources, Shape>;
}

const NO_VOLUMES: VolumeNeeds = { reach: [], drivers: [], open: [] };
// Large, but not infinite, so that it can be summed and divided.
const NO_LIMIT = 1e9;

export class Shapes {
  /** The index of each resource that some Pod requests. */
  readonly resources = new Map<string, number>();
  readonly relations: Relations;
  readonly #volumes: Volumes;
  readonly #filters = new Map<string, NodeFilter>();
  readonly #families = new Map<PodRules, { byLabels: Map<Labels, Family>; byTies: Map<string, Family> }>();

  /** `pods` are all that will be asked about. */
  constructor(snapshot: Snapshot, pods: readonly Pod[], limitedDrivers: Iterable<string>) {
    const note = (name: string): number => remember(this.resources, name, () => this.resources.size);
    for (const name of ["cpu", "memory", "pods"]) note(name);
    for (const requests of new Set(pods.map((pod) => pod.requests)))
      for (const name in requests) if (requests[name] && !this.resources.has(name)) note(name);
    if (snapshot.claims.size > 0) for (const driver of limitedDrivers) note(ATTACHMENTS + driver);
    this.relations = new Relations(new Set(pods.map(({ rules }) => rules)), snapshot.namespaces);
    this.#volumes = new Volumes(snapshot);
  }

  tenantOf(pod: Pod): Tenant {
    const family = this.#familyOf(pod);
    let shape = family.shapes.get(pod.requests);
    if (!shape) {
      const size = this.sizeOf(pod.requests);
      for (const driver of family.drivers) {
        const index = this.resources.get(ATTACHMENTS + driver);
        if (index !== undefined) size[index] = (size[index] ?? 0) + 1;
      }
      const { counts, avoids, joins, spreads, filter, ports, claims, obstacle, tied } = family.common;
      shape = { size, counts, avoids, joins, spreads, filter, ports, claims, obstacle, tied };
      family.shapes.set(pod.requests, shape);
    }
    return { pod, shape, site: undefined };
  }

  sizeOf(resources: Resources): number[] {
    const size: number[] = [];
    for (const name of this.resources.keys()) size.push(resources[name] ?? 0);
    return size;
  }

  capacityOf(allocatable: Resources, limits: AttachLimits = {}): number[] {
    return [...this.resources.keys()].map((name) => {
      if (name.startsWith(ATTACHMENTS)) return limits[name.slice(ATTACHMENTS.length)] ?? NO_LIMIT;
      return allocatable[name] ?? 0;
    });
  }

  #familyOf(pod: Pod): Family {
    const known = remember(this.#families, pod.rules, () => ({ byLabels: new Map(), byTies: new Map() }));
    if (pod.claims.length > 0 || pod.terminating) return this.#build(pod, known.byTies);
    return (
      known.byLabels.get(pod.labels) ??
      remember(known.byLabels, pod.labels, () => this.#build(pod, known.byTies))
    );
  }

  /** Labels that no selector looks at, such as a StatefulSet's ordinal, make no new family. */
  #build(pod: Pod, known: Map<string, Family>): Family {
    const { rules, labels, terminating } = pod;
    const ties = this.relations.tiesOf(rules, labels, terminating);
    const { reach, drivers, open, obstacle } =
      pod.claims.length > 0 ? this.#volumes.needsOf(pod) : NO_VOLUMES;
    const selves = ties.spreads.map(({ self }) => self);
    const key = JSON.stringify([
      ties.counts.map(({ id }) => id),
      selves,
      reach,
      drivers,
      open.map((claim) => claim.key),
      obstacle,
    ]);
    return remember(known, key, () => {
      const fixed = JSON.stringify([rules.nodeSelector, rules.nodeAffinity, rules.tolerations, reach]);
      const common = {
        ...ties,
        filter: remember(this.#filters, fixed, () => new NodeFilter(this.#filters.size, rules, reach)),
        ports: rules.ports,
        claims: open,
        obstacle: rules.unmodelled ? `it uses ${rules.unmodelled}, which the planner cannot model` : obstacle,
        tied: [ties.counts, ties.avoids, ties.joins, ties.spreads, rules.ports, open].some(
          ({ length }) => length > 0,
        ),
      };
      return { common, drivers, shapes: new Map() };
    });
  }
}
