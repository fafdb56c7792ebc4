import { formatDuration } from "../../../formats/duration.ts";
import { groupBy, remember } from "../../../formats/maps.ts";
import { isResident } from "../../snapshot/pod.ts";
import type { Shape } from "../model/shapes.ts";
import type { Site, Tenant } from "../model/site.ts";
import { isExpendable } from "../occupancy.ts";
import type { Plan, ScaleUp } from "../plan.ts";
import type { World } from "../world.ts";
import { batchesOf, leftIn } from "./batches.ts";
import { Expanders } from "./expanders.ts";
import { whyNoGroup } from "./explain.ts";
import { Filler } from "./filler.ts";
import { guestsOn, type Offer } from "./offers.ts";
import { provide } from "./provide.ts";
import type { Shop } from "./shop.ts";
import type { Waking } from "./waking.ts";
import { keepFirstWave, LONGEST_PUT_OFF_MS } from "./waves.ts";

const MOST_EXPLAINED = 2000;
export const PUT_OFF = `a large burst is bought in waves, so it waits until the first nodes have filled, or until it is ${formatDuration(LONGEST_PUT_OFF_MS)} old`;

/** Fills in the plan's `scaleUp`, `placed` and `unplaced`. */
export function planScaleUp(world: World, waking: Waking, plan: Plan): void {
  const { cluster, shop, situation } = world;
  const { settings, groups, holdBack } = situation;
  const held = new Map<Tenant, string>();
  const wanted: Tenant[] = [];
  for (const tenant of world.pending) {
    const { pod } = tenant;
    const wait = (reason: string): number => plan.unplaced.push({ pod: pod.key, reason, waiting: true });
    const why = isResident(pod) ? "it belongs to one node, so another would not help" : holdBack?.(pod);
    if (pod.traits.gate !== undefined) wait(`it waits for its scheduling gate ${pod.traits.gate}`);
    else if (isExpendable(pod, situation))
      wait(`its priority is below the cut-off of ${settings.expendablePodsPriorityCutoff}`);
    else if (why) held.set(tenant, why);
    else wanted.push(tenant);
  }

  if (settings.enforceNodeGroupMinSize) {
    raiseToMinimum(world);
    waking.raiseToMinimum();
  }
  const heldBatches = batchesOf([...held.keys()]);
  new Filler(cluster).fill(heldBatches);
  for (const tenant of leftIn(heldBatches))
    plan.unplaced.push({ pod: tenant.pod.key, reason: held.get(tenant) ?? "", waiting: true });

  const expanders = new Expanders(shop, situation);
  const left = provideAll(shop, expanders, ...waking.wakeFor(wanted, world.expected));
  const reasons = new Map<Shape, string>();
  for (const { pod, shape } of left) {
    const explain = (): string =>
      reasons.size < MOST_EXPLAINED
        ? whyNoGroup(shop, groups, world.offers, shape, waking)
        : "no group can take it";
    plan.unplaced.push({ pod: pod.key, reason: remember(reasons, shape, explain) });
  }
  const putOff = holdBack && expanders.minimisesCost ? keepFirstWave(shop, situation.now) : [];
  for (const { pod } of putOff) plan.unplaced.push({ pod: pod.key, reason: PUT_OFF, waiting: true });

  const basis = expanders.basis && `, by ${expanders.basis}`;
  const rest = putOff.length > 0 ? `; ${putOff.length} more wait for the next wave` : "";
  plan.scaleUp = ordersOf(shop.bought(), `chosen by ${settings.expander.join(", ")}${basis ?? ""}${rest}`);
  if (plan.scaleUp.length > 0) plan.cost.basis = expanders.basis;
  limitEachOrder(plan, settings.maxNodesPerScaleup);
  for (const site of [...world.seats.keys(), ...world.coming.keys()]) {
    const node = world.coming.has(site)
      ? `a node of ${world.coming.get(site)?.name} that is on its way`
      : site.name;
    for (const tenant of site.tenants)
      if (isArriving(world, tenant)) plan.placed.push({ pod: tenant.pod.key, node });
  }
  new Filler(cluster).fill(batchesOf(world.foreseen));
}

/** A real Pod that has no node yet. */
export function isArriving({ situation }: World, { pod }: Tenant): boolean {
  return pod.nodeName === undefined && situation.snapshot.pods.get(pod.key) === pod;
}

/** One order for both costs less, but where there is not enough, real Pods come first. */
function provideAll(
  shop: Shop,
  expanders: Expanders,
  wanted: readonly Tenant[],
  expected: readonly Tenant[],
): Tenant[] {
  const undo = shop.cluster.checkpoint();
  const left = provide(shop, expanders, [...wanted, ...expected]);
  if (expected.length === 0 || left.every((tenant) => tenant.expected !== undefined)) return left;
  undo();
  return [...provide(shop, expanders, wanted), ...provide(shop, expanders, expected)];
}

function raiseToMinimum({ shop }: World): void {
  for (const [group, [offer]] of groupBy(shop.offers, (found) => found.group)) {
    for (let { size } = group; offer && size < group.min && !shop.whyNot(offer); size++) shop.buy(offer);
  }
}

export function ordersOf(bought: readonly [Site, Offer][], choice: string): ScaleUp[] {
  return [...groupBy(bought, ([, { group }]) => group)].map(([group, sites]) => {
    const nodes = sites.map(([site, offer]) => {
      const guests = guestsOn(site, offer);
      const expected = guests.flatMap((tenant) => tenant.expected ?? []);
      const pods = guests.flatMap((tenant) => (tenant.expected === undefined ? [tenant.pod.key] : []));
      return { pods, ...(expected.length > 0 && { expected }), ...(offer.sleeper && { machine: site.name }) };
    });
    const pods = nodes.reduce((sum, node) => sum + node.pods.length, 0);
    const needs = [
      ...(pods > 0 ? [pods === 1 ? "1 Pod" : `${pods} Pods`] : []),
      ...new Set(nodes.flatMap(({ expected }) => expected ?? [])),
    ];
    const how = group.sleepers ? "the most efficient machines that help" : choice;
    const reason =
      needs.length > 0 ? `for ${needs.join(" and ")}; ${how}` : `it is below its minimum of ${group.min}`;
    return { group: group.name, nodes, reason };
  });
}

/** The cut comes last, so that a limit on one step does not send Pods to a dearer group. */
function limitEachOrder(plan: Plan, most: number): void {
  for (const { group, nodes } of most > 0 ? plan.scaleUp : []) {
    const reason = `it waits for the next step, since ${group} grows by at most ${most} at once`;
    for (const { pods } of nodes.splice(most))
      for (const pod of pods) plan.unplaced.push({ pod, reason, waiting: true });
  }
}
