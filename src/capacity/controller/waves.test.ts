import { expect, test } from "vitest";
import {
  added,
  apart,
  group,
  HOST,
  NOW,
  plan,
  pod,
  pods,
  settingsOf,
} from "../../../test/support/capacity.ts";
import { VirtualCluster } from "../../../test/support/virtual-cluster.ts";
import { nodeGroups } from "../group-schema.ts";
import { snapshotOf } from "../snapshot/file.ts";
import { newMemory } from "./memory.ts";
import { step } from "./step.ts";

const FRESH = {
  metadata: { creationTimestamp: new Date(NOW).toISOString() },
  status: { conditions: [{ type: "PodScheduled", status: "False", reason: "Unschedulable" }] },
};

/** Each pair fills a node of 4 cores. */
const pairs = (count, options = FRESH) => [
  ...pods("small", count, 1, options),
  ...pods("large", count, 3, options),
];
const targets = (cluster) => cluster.done("grow").map(({ to }) => to);

function firstStep(objects, written = {}) {
  const facts = { now: NOW, snapshot: snapshotOf(objects), specs: nodeGroups.parse([group()]), demand: [] };
  return step(newMemory(), {
    ...facts,
    settings: settingsOf(written),
    acts: true,
    underway: [],
    outcomes: [],
  }).report.plan;
}

test("the controller orders part of a large mixed burst and says so, while a single plan is whole", () => {
  const { scaleUp, unplaced } = firstStep(pairs(40));
  expect(added({ scaleUp })).toEqual({ general: 30 });
  expect(scaleUp[0].reason).toContain("20 more wait for the next wave");
  expect(unplaced).toHaveLength(20);
  expect(unplaced[0]).toMatchObject({ waiting: true, reason: expect.stringMatching(/in waves.*5m old/) });
  expect(added(plan(pairs(40)))).toEqual({ general: 40 });
});

test.each([
  ["a small set", pairs(20), {}],
  ["Pods of one size", pods("web", 80, 2, FRESH), {}],
  ["Pods that have waited long", pairs(40, { status: FRESH.status }), {}],
  ["Pods with rules between them", pairs(40, { ...FRESH, affinity: apart("large", HOST), app: "large" }), {}],
  ["another expander", pairs(40), { expander: "least-waste" }],
])("nothing is put off for %s", (_, objects, written) => {
  expect(firstStep(objects, written).unplaced).toEqual([]);
});

test("waves need fewer nodes than one order under a scheduler that spreads", () => {
  const [inWaves, atOnce] = [FRESH, {}].map((options) => {
    const burst = [...pods("small", 60, 1, options), ...pods("large", 20, 5, options)];
    const cluster = new VirtualCluster({ general: { cpu: 8, max: 100 } }).add(burst);
    cluster.add(pods("huge", 20, 8, options)).until(() => cluster.pending.length === 0);
    return cluster.sizes.general;
  });
  expect(inWaves).toBeLessThan(atOnce);
});

test("the rest waits for the first wave, but not for longer than five minutes", () => {
  const cluster = new VirtualCluster({ general: { max: 100, bootMs: 600_000 } }).add(pairs(40));
  expect(targets(cluster.pass("295s"))).toEqual([30]);
  expect(cluster.pass("5s").sizes.general).toBeGreaterThan(30);
});

test("a Pod that comes during a wave gets its node at once", () => {
  const cluster = new VirtualCluster({ general: { max: 100 } }).add(pairs(40)).pass("10s");
  expect(targets(cluster.add(pod("late", 4, FRESH)).pass("5s"))).toEqual([30, 31]);
});
