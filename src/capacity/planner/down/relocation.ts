import { isResident } from "../../snapshot/pod.ts";
import type { Accept } from "../model/finder.ts";
import type { Site, Tenant } from "../model/site.ts";
import { isExpendable } from "../occupancy.ts";
import { type Batch, batchesOf, leftIn } from "../up/batches.ts";
import { whyNoNode } from "../up/explain.ts";
import { Filler } from "../up/filler.ts";
import type { Seat, World } from "../world.ts";

/** Takes a node out of the model and finds other nodes for its Pods, until it is undone. */
export class Relocation {
  readonly undo: () => void;
  readonly batches: Batch[];
  readonly #world: World;
  readonly #movers: Tenant[];

  constructor(world: World, { site, group }: Seat) {
    this.#world = world;
    this.undo = world.cluster.checkpoint();
    this.#movers = site.tenants.filter(
      ({ pod }) =>
        !isResident(pod) && !pod.terminating && (pod.traits.pinned || !isExpendable(pod, world.situation)),
    );
    world.cluster.remove(site, group?.keepsNodes);
    this.batches = batchesOf(this.#movers);
  }

  /** Says whether all have a node now. */
  onto(accept: Accept): boolean {
    new Filler(this.#world.cluster, { accept }).fill(this.batches);
    return this.batches.every(({ tenants }) => tenants.length === 0);
  }

  get destinations(): Map<Tenant, Site> {
    return new Map(this.#movers.flatMap((tenant) => (tenant.site ? [[tenant, tenant.site] as const] : [])));
  }

  get leavesExpected(): boolean {
    return this.#movers.some(({ expected, site }) => expected !== undefined && !site);
  }

  whyNot(): string {
    const { cluster } = this.#world;
    const { pod, shape, expected } = leftIn(this.batches)[0] as Tenant;
    if (expected !== undefined) return `it holds room for ${expected}`;
    return `${pod.key} fits on no other node: ${whyNoNode(cluster, cluster.sites, shape)}`;
  }
}
