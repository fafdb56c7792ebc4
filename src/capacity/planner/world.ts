// Builds the model of a cluster, with the nodes that are on their way.
import { groupBy } from "../../formats/maps.ts";
import { CANDIDATE_TAINT, CORDON_TAINT, DELETION_TAINT } from "../snapshot/drain-mark.ts";
import { isResident } from "../snapshot/pod.ts";
import { addTo } from "../snapshot/resources.ts";
import { labelsOf, ZONE } from "../snapshot/selectors.ts";
import { Budgets } from "./down/budgets.ts";
import { expectedIn } from "./expected.ts";
import { Cluster } from "./model/cluster.ts";
import { Shapes } from "./model/shapes.ts";
import { fits, type Profile, type Site, type Tenant } from "./model/site.ts";
import { type Occupancy, occupancyOf } from "./occupancy.ts";
import type { Group, Situation } from "./situation.ts";
import { addNode, emptyNode, type Offer, offersOf } from "./up/offers.ts";
import { Shop } from "./up/shop.ts";

const OWN_TAINTS = [DELETION_TAINT, CANDIDATE_TAINT, CORDON_TAINT];

export interface Seat extends Occupancy {
  site: Site;
}

export class World {
  readonly situation: Situation;
  readonly budgets: Budgets;
  readonly cluster: Cluster;
  readonly shop: Shop;
  /** Also of the groups that cannot grow now. */
  readonly offers: Offer[];
  /** The physical machines that are off, as far as it is known what they are like. */
  readonly sleepers: Offer[];
  readonly seats = new Map<Site, Seat>();
  /** The nodes that have no Node yet. */
  readonly coming = new Map<Site, Group>();
  readonly pending: Tenant[];
  readonly expected: Tenant[];
  /** Expected too late to start a node for, and too soon to stop one. */
  readonly foreseen: Tenant[];
  readonly #daemonSets: Tenant[];

  constructor(situation: Situation) {
    const { snapshot, groups } = situation;
    this.situation = situation;
    this.budgets = new Budgets(snapshot.budgets.values());
    const { nodes, pending } = occupancyOf(situation, this.budgets);
    const standIns = expectedIn(situation);
    const limits = [
      ...snapshot.attachLimits.values(),
      ...groups.map(({ template }) => template?.attachLimits ?? {}),
    ];
    const shapes = new Shapes(
      snapshot,
      [...snapshot.pods.values(), ...snapshot.daemonSets.values(), ...standIns.map(({ pod }) => pod)],
      new Set(limits.flatMap((byDriver) => Object.keys(byDriver))),
    );
    this.cluster = new Cluster(shapes);
    this.pending = pending.map((pod) => shapes.tenantOf(pod));
    const tenantsOf = (due: boolean): Tenant[] =>
      standIns.flatMap(({ pod, count, isDue }) =>
        Array.from({ length: isDue === due ? count : 0 }, () =>
          Object.assign(shapes.tenantOf(pod), { expected: pod.key }),
        ),
      );
    [this.expected, this.foreseen] = [tenantsOf(true), tenantsOf(false)];
    this.#daemonSets = [...snapshot.daemonSets.values()].map((pod) => shapes.tenantOf(pod));
    this.offers = groups.flatMap((group) => offersOf(group, shapes, this.#daemonSets));
    const asleep = this.#asleep(nodes);
    this.sleepers = asleep.filter(({ sleeper }) => !sleeper?.isComing);

    // Closed nodes come last, so that they are opened again only to save buying one.
    for (const node of nodes) if (node.state !== "closed") this.#seat(node);
    for (const [group, offers] of groupBy(this.offers, (offer) => offer.group)) this.#expect(group, offers);
    for (const offer of asleep)
      if (offer.sleeper?.isComing) this.coming.set(addNode(this.cluster, offer), offer.group);
    for (const node of nodes) if (node.state === "closed") this.#seat(node);

    const running = [...this.seats.keys()].flatMap(({ tenants }) =>
      tenants.filter(({ pod }) => !isResident(pod)),
    );
    this.cluster.begin([...running, ...this.pending, ...this.expected, ...this.foreseen]);
    this.shop = new Shop(this.cluster, this.#usableOffers(nodes), situation);
  }

  #seat(occupancy: Occupancy): void {
    const { cluster } = this;
    const { node, group, state, pods, physical } = occupancy;
    // A node that is starting counts as what it will be.
    const template = state === "starting" ? (physical ?? group)?.template : undefined;
    // The cordon's taint outlasts the cordon for a moment, in which another machine would be started.
    const isReopened = physical !== undefined && state === "ready" && !node.cordoned;
    const profile: Profile = {
      name: node.name,
      labels: template ? labelsOf(template.labels, node.labels) : node.labels,
      taints:
        template?.taints ??
        (state === "closed" || isReopened
          ? node.taints.filter(({ key }) => !OWN_TAINTS.includes(key))
          : node.taints),
      cordoned: node.cordoned && !node.drain?.cordoned,
    };
    const allocatable = template
      ? { ...template.allocatable, ...withoutZeros(node.allocatable) }
      : node.allocatable;
    const limits = this.situation.snapshot.attachLimits.get(node.name) ?? template?.attachLimits;
    const isOpen = state === "ready" || state === "closed" || template !== undefined;
    const site = cluster.add(node.name, profile, cluster.shapes.capacityOf(allocatable, limits), isOpen);
    this.seats.set(site, Object.assign(occupancy, { site }));
    if (state !== "gone") for (const pod of pods) cluster.put(cluster.shapes.tenantOf(pod), site);
    for (const daemon of template ? this.#daemonSets : []) {
      const isThere = pods.some(({ traits }) => traits.daemonSet === daemon.pod.traits.daemonSet);
      if (!isThere && !daemon.shape.filter.whyNot(profile) && fits(daemon.shape.size, site.free))
        cluster.put(daemon, site);
    }
  }

  #asleep(nodes: readonly Occupancy[]): Offer[] {
    const gone = new Map(
      nodes.flatMap(({ node, state, pods }) => (state === "gone" ? [[node.name, pods]] : [])),
    );
    return this.situation.groups.flatMap((group) =>
      (group.sleepers ?? []).flatMap((sleeper) => {
        const { name, template } = sleeper;
        if (!template) return [];
        const statics = gone.get(name)?.filter(({ traits }) => traits.mirror) ?? [];
        const reserved = statics.reduce((sum, { requests }) => addTo(sum, requests), {});
        const identity = { name, labels: template.labels };
        const empty = emptyNode({ ...template, reserved }, identity, this.cluster.shapes, this.#daemonSets);
        return { group, sleeper, ...empty };
      }),
    );
  }

  #expect(group: Group, offers: readonly Offer[]): void {
    for (let index = 0; index < group.coming; index++) {
      const known = offers.find(({ profile }) => profile.labels[ZONE] === group.comingZones[index]);
      this.coming.set(addNode(this.cluster, known ?? (offers[index % offers.length] as Offer)), group);
    }
  }

  /**
   * A group that spans zones chooses the zone itself. Once it has as many idle nodes as zones, it has had its chance
   * to choose each, and more nodes would only repeat that.
   */
  #usableOffers(nodes: readonly Occupancy[]): Offer[] {
    const idle = groupBy(
      nodes.filter(({ state, evictions }) => state === "ready" && evictions.length === 0),
      ({ group }) => group,
    );
    return this.offers.filter(({ group, profile }) => {
      const idleHere = idle.get(group) ?? [];
      const isFutile =
        group.zones.length > 1 &&
        idleHere.length >= group.zones.length &&
        idleHere.every(({ node }) => node.labels[ZONE] !== profile.labels[ZONE]);
      return !group.unavailable && !isFutile;
    });
  }
}

function withoutZeros(amounts: Readonly<Record<string, number>>): Record<string, number> {
  return Object.fromEntries(Object.entries(amounts).filter(([, amount]) => amount > 0));
}
