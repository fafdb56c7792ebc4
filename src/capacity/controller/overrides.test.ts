import { expect, test } from "vitest";
import { pod, pods, whyKept } from "../../../test/support/capacity.ts";
import { VirtualCluster } from "../../../test/support/virtual-cluster.ts";
import { VirtualRack } from "../../../test/support/virtual-rack.ts";

test("a node with an override is neither stopped nor started", () => {
  const rack = new VirtualRack({ a: {}, b: {} });
  rack.facts.overrides = { nodes: new Map([["a", "it is pinned"]]) };
  expect([rack.pass("5m").on, whyKept(rack.report.plan, "a")]).toEqual([["a"], "it is pinned"]);
  rack.facts.overrides = { nodes: new Map([["b", "it is paused"]]) };
  expect(rack.add(pods("web", 2, 3)).pass("5m").on).toEqual(["a"]);
  rack.facts.overrides = { all: "it is paused", nodes: new Map() };
  expect(rack.pass("5m").on).toEqual(["a"]);
  rack.facts.overrides = undefined;
  expect(rack.pass("5m").on).toEqual(["a", "b"]);
});

test("a pause of everything calls a drain off, and nothing grows or goes until it ends", () => {
  const cluster = new VirtualCluster({ general: {} }, { scaleDownUnneededTime: "1m" }).withNode("idle");
  cluster.until(() => cluster.cordoned.length > 0);
  cluster.observe = (usual) => ({ ...usual, overrides: { all: "it is paused", nodes: new Map() } });
  cluster
    .pass("10m")
    .add(pods("web", 3, 3))
    .pass("2m");
  expect([cluster.cordoned, cluster.done("remove"), cluster.done("grow")]).toEqual([[], [], []]);
  expect(cluster.report.plan.unplaced[0].reason).toContain("it is paused");
  cluster.observe = (usual) => usual;
  expect(cluster.pass("2m").pending).toEqual([]);
});

test.each([
  ["server", () => new VirtualRack({ a: { bootMs: 600_000 } }).pass("5m")],
  ["instance", () => new VirtualCluster({ general: { bootMs: 600_000 } }).pass("10s")],
])("the ten minutes that a %s takes to boot are observed, and outlast a restart", (_kind, make) => {
  const cluster = make().add(pod("web")).pass("11m");
  cluster.restart();
  expect(cluster.pass("10s").report.groups[0].bootMs / 60_000).toBeCloseTo(10, 0);
});
