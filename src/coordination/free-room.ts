import { type Host, hostFor, hostsIn } from "../capacity/controller/favoured.ts";
import type { Report } from "../capacity/controller/report.ts";
import { standInFor } from "../capacity/planner/expected.ts";
import { addTo } from "../capacity/snapshot/resources.ts";
import type { Snapshot } from "../capacity/snapshot/snapshot.ts";
import type { ExpectedDemand, Footprint } from "../contracts/demand.ts";

/** The room on nodes that are on anyway, which is given out only once. */
export class FreeRoom {
  readonly #hosts: Host[];

  /** `promised` has the first claim, since nodes may have been started for it. */
  constructor({ plan }: Report, snapshot: Snapshot, promised: readonly ExpectedDemand[]) {
    // Using a node that is about to go is better than starting one later.
    this.#hosts = hostsIn({ ...plan, kept: [...plan.kept, ...plan.scaleDown] }, snapshot);
    for (const { count, ...pod } of promised) for (let left = count; left > 0 && this.take([pod]); ) left--;
  }

  /** For all of them, or for none. */
  take(pods: readonly Footprint[]): boolean {
    const before = new Map<Host, Host["requested"]>();
    for (const pod of pods) {
      const demand = { ...pod, name: "", count: 1 };
      const name = hostFor(this.#hosts, demand);
      const host = this.#hosts.find(({ node }) => node.name === name);
      if (!host) {
        for (const [other, requested] of before) other.requested = requested;
        return false;
      }
      if (!before.has(host)) before.set(host, host.requested);
      const requested = { ...host.requested };
      addTo(requested, standInFor(demand).requests);
      host.requested = requested;
    }
    return true;
  }
}
