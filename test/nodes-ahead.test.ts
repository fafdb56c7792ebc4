import { expect, test } from "vitest";
import { NOW, pod, pods } from "./support/capacity.ts";
import { VirtualCluster } from "./support/virtual-cluster.ts";
import { VirtualRack } from "./support/virtual-rack.ts";
import { demandOf } from "../src/coordination/forecast-demand.ts";
import { hostFor } from "../src/capacity/controller/favoured.ts";

const MINUTE = 60_000;
const QUICK = { scaleDownUnneededTime: "30s", scaleDownDelayAfterAdd: "0", bootTime: "1m" };
const job = (name, from, minutes, more) => ({
  name,
  count: 1,
  requests: { cpu: 4 },
  from: NOW + from * MINUTE,
  until: NOW + (from + minutes) * MINUTE,
  ...more,
});

test("a node is ready just before it is needed, by the boot time that was observed", () => {
  const cluster = new VirtualCluster({ general: { bootMs: 10 * MINUTE } }, QUICK);
  cluster.add(pod("first", 4)).until(() => cluster.pending.length === 0);
  cluster.end("first");
  cluster.demand = [job("nightly", 60, 5)];
  cluster.until(() => cluster.nodes.size === 0);
  cluster.until(() => cluster.nodes.size === 1);
  expect((cluster.now - NOW) / MINUTE).toBeGreaterThan(58);
  expect((cluster.now - NOW) / MINUTE).toBeLessThan(60);
  expect(cluster.done("grow").at(-1).reason).toContain("for nightly");
  cluster.pass("10m");
  expect(cluster.sizes).toEqual({ general: 0 });
});

test("a slow group that cannot take the Pods does not make a quick one start early", () => {
  const pools = { general: { bootMs: MINUTE }, slow: { bootMs: 10 * MINUTE } };
  const cluster = new VirtualCluster(pools, QUICK);
  cluster.add(pod("first", 4, { nodeSelector: { pool: "slow" } })).until(() => cluster.pending.length === 0);
  cluster.demand = [job("nightly", 30, 5, { nodeSelector: { pool: "general" } })];
  cluster.until(() => cluster.sizes.general === 1);
  expect((cluster.now - NOW) / MINUTE).toBeGreaterThan(28);
});

test.for([
  ["never meet", [job("a", 0.5, 0.5), job("b", 1, 1)], 1],
  ["meet", [job("a", 0.5, 1), job("b", 1, 1)], 2],
  ["are over", [job("a", -5, 5)], 0],
])("two jobs that %s", ([, demand, nodes]) => {
  const cluster = new VirtualCluster({ general: {} }, QUICK);
  cluster.demand = demand;
  expect(cluster.pass("5s").sizes).toEqual({ general: nodes });
});

test("a large Pod gets its node, though many small ones are more at another time", () => {
  const cluster = new VirtualCluster(
    { small: { cpu: 2, pricePerHour: 1 }, large: { cpu: 8, pricePerHour: 9 } },
    QUICK,
  );
  cluster.demand = [job("many", 0.5, 0.5, { count: 10, requests: { cpu: 1 } }), job("big", 1, 1)];
  expect(cluster.pass("5s").sizes.large).toBe(1);
});

test.for([
  [3, 1],
  [30, 0],
])("a node that is needed again in %d minutes leaves %d on", ([minutes, nodes]) => {
  const cluster = new VirtualCluster({ general: {} }, QUICK).withNode("n1");
  cluster.demand = [job("soon", minutes, 5)];
  expect(cluster.pass("90s").nodes.size).toBe(nodes);
  expect(cluster.done("grow")).toEqual([]);
  if (nodes > 0) expect(cluster.report.plan.kept).toEqual([{ node: "n1", reason: "it holds room for soon" }]);
});

test("a machine is not stopped if its least time off would make it late", () => {
  const rack = new VirtualRack({ m1: {} }, { ...QUICK, rules: { minOffTime: 30 * MINUTE } });
  rack.demand = [job("soon", 25, 5)];
  expect(rack.pass("25m").orders).toEqual([]);
});

test("forecast replicas count only until the workload has them", () => {
  const steps = [2, 4, 3].map((replicas, index) => ({ at: index, replicas }));
  const counts = (present) =>
    demandOf("web", { present, steps, requests: { cpu: 1 } }).map(({ count, from, until }) => [
      count,
      from,
      until,
    ]);
  expect(counts(2)).toEqual([
    [2, 1, 2],
    [1, 2, undefined],
  ]);
  expect(counts(4)).toEqual([]);
});

test("jobs are steered to the efficient nodes that stay and have room", () => {
  const machines = { full: {}, lean: { watts: [50, 100] }, plain: {}, idle: { watts: [300, 400] } };
  const rack = new VirtualRack(machines);
  const busy = (on, count) => pods(on, count, 1, { on, owner: null });
  rack.add(busy("full", 4), busy("plain", 1), busy("lean", 2)).tick();
  expect(rack.report.favoured).toEqual([
    { name: "lean", weight: 100 },
    { name: "plain", weight: 45 },
  ]);
  const hostOf = (cpu) => hostFor(rack.report.hosts, { name: "job", count: 1, requests: { cpu } });
  expect([2, 3, 4].map(hostOf)).toEqual(["lean", "plain", undefined]);
});
