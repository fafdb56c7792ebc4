import { describe, expect, test } from "vitest";
import { budget, pod, pods, SAFE } from "../../../test/support/capacity.ts";
import { VirtualCluster } from "../../../test/support/virtual-cluster.ts";

const DELETION = "ToBeDeletedByClusterAutoscaler";
const stopped = (cluster) => cluster.done("remove").flatMap(({ instances }) => instances);

/** The Pod of `light` fits on `full`. */
function twoNodes(settings, light) {
  const cluster = new VirtualCluster({ general: {} }, settings)
    .withNode("full")
    .withNode("light", "general", light);
  return cluster.add(pod("db", 2.5, { on: "full" }), pod("web", 1, { on: "light" }));
}

test("a node goes once it has been unneeded for long enough, and a restart does not reset that time", () => {
  const cluster = twoNodes().pass("9m");
  expect(cluster.cordoned).toEqual([]);
  expect(cluster.report.waits).toEqual({ light: "it has not yet been unneeded for 10m" });
  cluster.restart();
  expect(stopped(cluster.pass("2m"))).toEqual(["light"]);
  expect(cluster.pending).toEqual([]);
});

test("a Pod that lands on an empty node just before its taint calls the removal off", () => {
  const cluster = new VirtualCluster({ general: {} })
    .withNode("a")
    .withNode("b")
    .add(pod("db", 3, { on: "a" }));
  cluster.until(() => cluster.taintsOf("b").includes(DELETION));
  cluster.add(pod("web", 1, { on: "b" })).pass("1m");
  expect([stopped(cluster), cluster.done("evict"), cluster.cordoned, cluster.taintsOf("b")]).toEqual([
    [],
    [],
    [],
    [],
  ]);
  expect(cluster.said("ScaleDownFailed")).toEqual([expect.stringContaining("shop/web has landed on it")]);
});

describe("an autoscaler that dies during a drain", () => {
  test.each([0, 1, 2, 3])("is finished by its successor, %i steps in", (steps) => {
    const cluster = twoNodes();
    cluster.until(() => cluster.cordoned.length > 0);
    for (let count = 0; count < steps; count++) cluster.tick();
    cluster.restart();
    expect(stopped(cluster.pass("1m"))).toEqual(["light"]);
    expect([cluster.cordoned, cluster.pending]).toEqual([[], []]);
  });

  test.each([
    ["its own cordon is lifted", false, []],
    ["a person's cordon stays", true, ["light"]],
  ])("is undone when the room has gone: %s", (_what, unschedulable, cordoned) => {
    const cluster = twoNodes({}, { unschedulable });
    cluster.until(() => cluster.taintsOf("light").includes(DELETION));
    cluster.restart();
    cluster.add(pod("api", 1.5, { on: "full" })).pass("1m");
    expect([cluster.cordoned, cluster.taintsOf("light"), stopped(cluster)]).toEqual([cordoned, [], []]);
  });
});

test.each([
  ["evict", "the budget says no"],
  ["remove", "the instance is protected"],
])("a drain whose %s is refused is called off, and says why", (type, message) => {
  const cluster = twoNodes();
  cluster.interfere = (action) => (action.type === type ? { kind: "rejected", message } : undefined);
  cluster.until(() => cluster.said("ScaleDownFailed").length > 0);
  expect(cluster.said("ScaleDownFailed")[0]).toContain(message);
  expect(cluster.pass("2m").cordoned).toEqual([]);
});

test("a node stays closed while it is not known whether its machine is going", () => {
  const cluster = twoNodes();
  cluster.interfere = ({ type }) =>
    type === "remove" ? { kind: "unreachable", message: "no answer" } : undefined;
  expect(cluster.pass("20m").cordoned).toEqual(["light"]);
  cluster.interfere = () => undefined;
  expect(stopped(cluster.pass("2m"))).toEqual(["light"]);
});

test.each([
  [true, ["idle"]],
  [false, []],
])(
  "with a GPU group that grows every five minutes, and local cool-downs %s, %j go",
  (scaleDownDelayTypeLocal, gone) => {
    const cluster = new VirtualCluster(
      { general: {}, gpu: { gpus: 1 } },
      { scaleDownDelayTypeLocal },
    ).withNode("idle");
    for (const job of pods("train", 6, 1, { gpus: 1 })) cluster.add(job).pass("5m");
    expect(stopped(cluster)).toEqual(gone);
  },
);

test.each([
  [true, 2],
  [false, 4],
])(
  "under a trickle of unevictable jobs, closing surplus nodes %s leaves %i of 4",
  (closeSurplusNodes, left) => {
    const cluster = new VirtualCluster({ general: {} }, { closeSurplusNodes, maxBulkSoftTaintCount: 0 });
    for (const name of ["a", "b", "c", "d"]) cluster.withNode(name);
    // Never more than eight at once, each for 16 minutes.
    const jobs = pods("job", 45, 0.75, { owner: "Job", metadata: { annotations: { [SAFE]: "false" } } });
    for (const [index, job] of jobs.entries()) {
      cluster.end(`job-${index - 8}`);
      expect(cluster.add(job).pass("2m").pending).toEqual([]);
    }
    expect([cluster.sizes.general, cluster.done("evict"), cluster.done("grow")]).toEqual([left, [], []]);
  },
);

describe("a node that is closed for its job", () => {
  function closed() {
    const job = pod("job", 1, { on: "a", owner: "Job", metadata: { annotations: { [SAFE]: "false" } } });
    const cluster = new VirtualCluster({ general: {} })
      .withNode("a")
      .withNode("b")
      .add(job, pod("web", 2.5, { on: "b" }));
    cluster.until(() => cluster.cordoned.includes("a"));
    return cluster;
  }

  test("keeps no empty node running", () => {
    const cluster = closed();
    cluster.end("web");
    expect(stopped(cluster.pass("12m"))).toEqual(["b"]);
  });

  test.each([
    ["a Pod", (cluster) => cluster.add(pod("api", 2))],
    ["headroom", (cluster) => cluster.demand.push({ name: "headroom/ci", count: 1, requests: { cpu: 2 } })],
  ])("is opened again for %s", (_what, need) => {
    const cluster = closed();
    need(cluster);
    expect([cluster.pass("1m").cordoned, cluster.pending, cluster.done("grow")]).toEqual([[], [], []]);
  });
});

test("a group at its minimum gives up its dead node, and not its idle one", () => {
  const cluster = new VirtualCluster({ general: { min: 1 } }).withNode("idle").withNode("dead");
  cluster
    .add(pod("web", 3, { on: "dead" }))
    .pass("5m")
    .end("web");
  cluster.nodes.get("dead").status.conditions[0].status = "False";
  expect(stopped(cluster.pass("25m"))).toEqual(["dead"]);
});

test("a drain is called off when most nodes turn unready", () => {
  const cluster = twoNodes();
  const others = ["a", "b", "c", "d", "e"];
  for (const name of others) cluster.withNode(name).add(pod(`on-${name}`, 4, { on: name }));
  cluster.until(() => cluster.cordoned.length > 0);
  for (const name of others) cluster.nodes.get(name).status.conditions[0].status = "False";
  expect([cluster.pass("2m").done("evict"), cluster.cordoned]).toEqual([[], []]);
});

describe("two drains at once", () => {
  const threeNodes = (busy) =>
    new VirtualCluster({ general: {} }, { maxDrainParallelism: 5 })
      .withNode("full")
      .withNode("a")
      .withNode("b")
      .add(
        pod("db", busy, { on: "full", owner: null }),
        pod("web-1", 1.9, { on: "a" }),
        pod("web-2", 1.9, { on: "b" }),
      );

  test("do not both count on the same free space", () => {
    const cluster = threeNodes(2).pass("40m");
    expect([stopped(cluster).length, cluster.pending, cluster.done("grow")]).toEqual([1, [], []]);
  });

  test("do not both use a budget's last disruption", () => {
    const cluster = threeNodes(0.1).add(budget("web", 1));
    cluster.until(() => cluster.done("evict").length > 0);
    expect([cluster.done("evict").length, cluster.cordoned.length]).toEqual([1, 1]);
  });
});

describe("replacing nodes", () => {
  const oversized = (pricePerHour, boot) =>
    new VirtualCluster(
      { large: { cpu: 16, pricePerHour: 4 }, small: { pricePerHour, boot } },
      { replaceNodes: true },
    )
      .withNode("old", "large")
      .add(pods("web", 3, 1, { on: "old" }));

  test("the cheaper node is started first, and then the cluster settles", () => {
    const cluster = oversized(1);
    cluster.until(() => cluster.done("evict").length > 0);
    expect(cluster.nodes.size).toBe(2);
    cluster.pass("2h");
    const kinds = cluster.actions
      .map(({ type }) => type)
      .filter((type) => ["grow", "evict", "remove"].includes(type));
    expect(kinds).toEqual(["grow", "evict", "evict", "evict", "remove"]);
    expect(cluster.sizes).toEqual({ large: 0, small: 1 });
  });

  test("a steady load is left alone where the saving is small", () => {
    expect(oversized(3.9).pass("1h").actions).toEqual([]);
  });

  test("nothing is evicted for a replacement that does not start", () => {
    const cluster = oversized(1, () => undefined);
    cluster.until(() => cluster.said("ScaleDownFailed").length > 0);
    expect(cluster.pass("1m").sizes).toEqual({ large: 1, small: 0 });
    expect([cluster.done("evict"), cluster.cordoned]).toEqual([[], []]);
  });
});
