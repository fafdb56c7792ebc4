import { describe, expect, test } from "vitest";
import { added, daemonSet, GPU, group, node, plan, pod, pods } from "../../../test/support/capacity.ts";
import { VirtualCluster } from "../../../test/support/virtual-cluster.ts";

const MAINTENANCE = { key: "maintenance", effect: "NoSchedule" };
const grown = (cluster) => cluster.done("grow").map(({ group, to }) => `${group}:${to}`);

test("nodes on their way are counted, also by a successor", () => {
  const cluster = new VirtualCluster({ general: { bootMs: 300_000 } }).add(pods("web", 3, 3)).pass("1m");
  cluster.restart();
  cluster.pass("6m");
  expect(grown(cluster)).toEqual(["general:3"]);
  expect(cluster.pending).toEqual([]);
});

test("headroom is bought ahead, bought again once it is used, and kept", () => {
  const cluster = new VirtualCluster({ general: {} });
  cluster.demand = [{ name: "headroom/ci", count: 1, requests: { cpu: 3 } }];
  expect(cluster.pass("30m").sizes).toEqual({ general: 1 });
  expect(cluster.add(pod("web", 3)).pass("5s").pending).toEqual([]);
  expect(cluster.pass("30m").sizes).toEqual({ general: 2 });
});

describe("a group that does not deliver", () => {
  test("instances that never register are the only ones removed, and another group is tried", () => {
    const cluster = new VirtualCluster({
      cheap: { pricePerHour: 1, boot: () => undefined },
      dear: { pricePerHour: 2 },
    });
    cluster.withNode("old", "cheap").add(pod("db", 3, { on: "old" }), pods("web", 2, 3));
    cluster.until(() => cluster.pending.length === 0);
    expect(cluster.done("remove").flatMap(({ instances }) => instances)).toEqual(["cheap-1", "cheap-2"]);
    expect(cluster.sizes).toEqual({ cheap: 1, dear: 2 });
    expect(cluster.said("ScaleUpTimedOut")).toEqual([expect.stringContaining("cheap is left alone for 5m")]);
  });

  test("past three spot groups with no capacity, on-demand is reached in seconds, and that is remembered", () => {
    const spot = { pricePerHour: 1, soldOut: "says so" };
    const cluster = new VirtualCluster({ a: spot, b: spot, c: spot, demand: { pricePerHour: 3 } }).add(
      pod("web", 3),
    );
    expect(cluster.until(() => cluster.sizes.demand === 1)).toBeLessThanOrEqual(20);
    expect(cluster.pass("1m").sizes).toEqual({ a: 0, b: 0, c: 0, demand: 1 });
    cluster.restart();
    cluster.add(pod("api", 3)).pass("5s");
    expect(grown(cluster).slice(3)).toEqual(["demand:1", "demand:2"]);
  });

  test("a failure that shows before the provider has answered is not lost", () => {
    const cluster = new VirtualCluster({
      spot: { pricePerHour: 1, soldOut: true },
      demand: { pricePerHour: 3 },
    });
    cluster.add(pod("web", 3)).tick();
    cluster.pools.spot.failure = { at: cluster.now, code: "InsufficientInstanceCapacity", message: "none" };
    cluster.answersLate = true;
    cluster.tick();
    cluster.answersLate = false;
    expect(cluster.pass("20s").sizes).toEqual({ spot: 0, demand: 1 });
  });

  test("where the failure cannot be read, the order is taken back after the time for provisioning", () => {
    const cluster = new VirtualCluster({
      spot: { pricePerHour: 1, soldOut: true },
      demand: { pricePerHour: 3 },
    });
    expect(cluster.add(pod("web", 3)).pass("14m").sizes).toEqual({ spot: 1, demand: 0 });
    expect(cluster.pass("2m").sizes).toEqual({ spot: 0, demand: 1 });
  });

  test("each further failure doubles the wait, up to the longest", () => {
    const cluster = new VirtualCluster({ spot: { soldOut: "says so" } }).add(pod("web", 3)).pass("70m");
    const waits = cluster.said("FailedToScaleUpGroup").map((message) => /for (\w+):/.exec(message)[1]);
    expect(waits).toEqual(["5m", "10m", "20m", "30m", "30m"]);
  });

  test("throttling is waited out, and backs nothing off", () => {
    const cluster = new VirtualCluster({ general: {} }).add(pod("web", 3));
    cluster.interfere = () => ({ kind: "busy", message: "Rate exceeded" });
    cluster.pass("30s").interfere = () => undefined;
    expect(cluster.pass("5s").sizes).toEqual({ general: 1 });
    expect(cluster.said("FailedToScaleUpGroup")).toEqual([]);
  });

  test("an instance that arrives while its order is taken back stays, with the Pod that lands on it", () => {
    const cluster = new VirtualCluster({ general: { soldOut: true, bootMs: 0 } }).add(pods("web", 2, 3));
    cluster.interfere = ({ type }) => {
      if (type === "cancel") cluster.pools.general.instances.push({ id: "late", readyAt: 0 });
    };
    cluster.until(() => cluster.done("cancel").length > 0);
    expect(cluster.pass("2m").sizes).toEqual({ general: 1 });
    expect(cluster.done("remove")).toEqual([]);
    expect(cluster.pods[0].spec.nodeName).toBe("late");
  });
});

test("an instance whose Node was deleted is not waited for, and is removed in time", () => {
  const cluster = new VirtualCluster({ general: {} }).withNode("old").pass("1m");
  cluster.nodes.delete("old");
  expect(cluster.add(pod("web", 3)).pass("1m").pending).toEqual([]);
  expect(cluster.pass("15m").done("remove")).toMatchObject([{ instances: ["old"] }]);
});

describe("templates", () => {
  test("a GPU node that is Ready before its GPU shows counts as starting", () => {
    const cluster = new VirtualCluster({
      gpu: { gpus: 1, boot: (usual) => ({ ...usual, allocatable: {} }) },
    });
    cluster.add(pod("train", 1, { gpus: 1 })).pass("12m");
    expect(cluster.report.counts.registered).toMatchObject({ total: 1, notStarted: 1 });
    cluster.nodes.get("gpu-1").status.allocatable[GPU] = 1;
    expect(cluster.pass("1m").pending).toEqual([]);
    expect(grown(cluster)).toEqual(["gpu:1"]);
  });

  test.each([
    ["less CPU than promised", { cpu: 3 }, "offer 3 of cpu, not 4"],
    ["a taint that was not declared", { taints: [MAINTENANCE] }, "have the taint maintenance"],
    ["another value of a label", { pool: "other" }, "lack the label pool=general"],
  ])("a real node with %s stops the launches, and explains", (_what, change, lesson) => {
    const cluster = new VirtualCluster({ general: {} }).add(pod("db", 3.5)).pass("1m");
    cluster.pools.general.boot = (usual) => ({ ...usual, ...change });
    cluster.add(pod("web", 3.5, { nodeSelector: { pool: "general" } })).pass("30m");
    expect(cluster.sizes).toEqual({ general: 1 });
    cluster.restart();
    expect(grown(cluster.pass("5m"))).toEqual(["general:1", "general:2"]);
    expect(cluster.said("NotTriggerScaleUp").at(-1)).toContain(lesson);
  });

  test("a taint that is taken out of a group at zero no longer bars Pods", () => {
    const cluster = new VirtualCluster({ general: { taints: [MAINTENANCE] } });
    cluster.withNode("old", "general", { taints: [MAINTENANCE] }).add(pod("web", 3));
    expect(cluster.pass("15m").sizes).toEqual({ general: 0 });
    cluster.pools.general.taints = [];
    expect(cluster.pass("1m").pending).toEqual([]);
  });

  test("a taint that all of a group's nodes carry for a while is not expected of new ones", () => {
    const cluster = new VirtualCluster({ general: {} }).withNode("old", "general", { taints: [MAINTENANCE] });
    expect(cluster.add(pod("web", 3)).pass("1m").pending).toEqual([]);
  });
});

describe("real nodes correct a written template", () => {
  test.each([
    ["its Pods ask for more than its template", daemonSet("logs", 0.1), "1.4"],
    [
      "it selects a label that is not declared",
      daemonSet("logs", 1.5, { nodeSelector: { logs: "on" } }),
      "1.5",
    ],
  ])("for a DaemonSet where %s", (_what, logs, lost) => {
    const real = [
      node("n1", { labels: { logs: "on" } }),
      pod("logs-1", 1.5, { on: "n1", owner: "DaemonSet" }),
    ];
    const result = plan([logs, real, pod("big", 3)]);
    expect(result.scaleUp).toEqual([]);
    expect(result.unplaced[0].reason).toContain(`lose another ${lost} of cpu`);
  });

  test.each([
    ["topology.ebs.csi.aws.com/zone", "a"],
    ["failure-domain.beta.kubernetes.io/zone", "a"],
    ["topology.k8s.aws/zone-id", "euw1-az3"],
  ])("with %s, which goes with its zone", (key, value) => {
    const full = [node("n1", { zone: "a", labels: { [key]: value } }), pod("db", 3, { on: "n1" })];
    const result = plan(
      [full, pod("web", 3, { nodeSelector: { [key]: value } })],
      [group("general", { zone: "a" })],
    );
    expect(added(result)).toEqual({ general: 1 });
  });
});

describe("health", () => {
  const six = ["a", "b", "c", "d", "e", "f"];

  test("six unready nodes that no group owns do not stop a healthy group", () => {
    const cluster = new VirtualCluster({ general: {} }).add(
      six.map((name) => node(name, { pool: "none", ready: false })),
    );
    expect(cluster.add(pod("web", 3)).pass("1m").pending).toEqual([]);
  });

  test("while most of the groups' own nodes are unready, nothing is changed", () => {
    const cluster = new VirtualCluster({ general: {}, other: {} }).add(pod("web", 3));
    for (const name of six) cluster.withNode(name, "general", { ready: false });
    expect(cluster.pass("30m").actions).toEqual([]);
    expect(cluster.said("ClusterUnhealthy")[0]).toContain("6 of 6 nodes are not ready");
  });
});
