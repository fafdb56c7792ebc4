import { describe, expect, test } from "vitest";
import {
  added,
  apart,
  daemonSet,
  GPU,
  group,
  HOST,
  near,
  node,
  plan,
  pod,
  pods,
  removed,
  spread,
  whyKept,
  ZONE,
} from "../../../test/support/capacity.ts";

const zones = (options) => ["a", "b", "c"].map((zone) => group(zone, { zone, ...options?.[zone] }));

describe("scale-up", () => {
  test.each([
    [2.8, 2],
    [1.2, 1],
  ])("two Pods of %d cores take %d nodes of 4, from zero", (cpu, count) => {
    expect(added(plan(pods("web", 2, cpu)))).toEqual({ general: count });
  });

  test("uses free room before it buys", () => {
    const result = plan([node("n1"), pods("web", 3, 2)]);
    expect(added(result)).toEqual({ general: 1 });
    expect(result.placed.map((entry) => entry.node)).toEqual(["n1", "n1"]);
    expect(whyKept(result, "n1")).toMatch(/pending Pod shop\/web-\d is to run on it/);
  });

  test("grows several groups in one plan, and keeps CPU work off the GPUs", () => {
    const groups = [
      group("cpu", { pricePerHour: 1 }),
      group("gpu", { pricePerHour: 9, allocatable: { [GPU]: 2 } }),
    ];
    const result = plan([pods("train", 4, 2, { gpus: 1 }), pods("web", 8, 1)], groups);
    expect(added(result)).toEqual({ cpu: 2, gpu: 2 });
    expect(result.cost).toEqual({ basis: "price", pricePerHour: { added: 20, removed: 0 } });
  });

  test("leaves room for the DaemonSets that would run on a new node", () => {
    const daemons = [daemonSet("logs", 0.5), daemonSet("elsewhere", 3, { nodeSelector: { pool: "gpu" } })];
    expect(added(plan([daemons, pods("web", 4, 1.75)]))).toEqual({ general: 2 });
    expect(added(plan([daemons, pods("web", 4, 2)]))).toEqual({ general: 4 });
  });

  test("counts a young node that is not ready yet", () => {
    const young = node("n1", { ready: false, metadata: { creationTimestamp: "2027-01-05T08:59:00Z" } });
    expect(added(plan([young, pod("web")]))).toEqual({});
    expect(added(plan([node("n1", { ready: false }), pod("web")]))).toEqual({ general: 1 });
  });

  test.each([
    [{ schedulingGates: [{ name: "quota" }] }, /gate quota/],
    [{ priority: -11 }, /below the cut-off of -10/],
    [{ resourceClaims: [{ name: "gpu" }] }, /dynamic resource claims.*cannot model/],
    [{ nodeSelector: { disk: "ssd" } }, /general: the node selector wants disk=ssd/],
    [{ gpus: 1 }, /too little nvidia.com\/gpu \(it needs 1, and a new node has 0 free\)/],
    [
      { volumes: [{ name: "data", persistentVolumeClaim: { claimName: "data" } }] },
      /claim shop\/data does not exist/,
    ],
    [{ owner: "DaemonSet" }, /belongs to one node/],
  ])("buys nothing for a Pod with %j, and says why", (spec, reason) => {
    const result = plan([pod("web", 1, spec)]);
    expect(result).toMatchObject({
      scaleUp: [],
      unplaced: [{ pod: "shop/web", reason: expect.stringMatching(reason) }],
    });
  });

  test("a nominated Pod holds its room, and buys nothing", () => {
    const result = plan([
      node("n1"),
      pod("urgent", 3, { status: { nominatedNodeName: "n1" } }),
      pod("web", 2),
    ]);
    expect(result.scaleUp).toMatchObject([{ nodes: [{ pods: ["shop/web"] }] }]);
    expect(result.placed).toEqual([{ pod: "shop/urgent", node: "n1" }]);
  });

  test("an expendable Pod's room is free only to a Pod that may preempt", () => {
    const full = [node("n1"), pod("filler", 4, { on: "n1", priority: -100 })];
    expect(added(plan([full, pod("web")]))).toEqual({});
    expect(added(plan([full, pod("web", 1, { preemptionPolicy: "Never" })]))).toEqual({ general: 1 });
  });

  test.each([
    [{}, { max: 2 }, 2, /at its maximum of 2/],
    [{ maxNodesTotal: 3 }, {}, 3, /max-nodes-total of 3/],
    [{ coresTotal: "0:9" }, {}, 2, /cores-total of 9/],
    [{ memoryTotal: "0:16" }, {}, 1, /memory-total of 16/],
    [
      { gpuTotal: "t4:0:4" },
      { allocatable: { [GPU]: 2 }, labels: { "k8s.amazonaws.com/accelerator": "t4" } },
      2,
      /gpu-total for t4/,
    ],
    [{ maxNodesPerScaleup: 4 }, {}, 4, /at most 4 at once/],
  ])("stops at the limit %j %j", (settings, options, count, reason) => {
    const result = plan(pods("web", 5, 4), [group("general", options)], settings);
    expect(added(result)).toEqual({ general: count });
    expect(result.unplaced.map((entry) => entry.reason)).toEqual(
      Array(5 - count).fill(expect.stringMatching(reason)),
    );
  });

  test("at a limit, higher priorities and Pods with no other choice come first", () => {
    const urgent = plan(
      [pods("batch", 8, 1), pod("urgent", 4, { priority: 9 })],
      [group("general", { max: 1 })],
    );
    expect(urgent.scaleUp[0].nodes).toEqual([{ pods: ["shop/urgent"] }]);
    const groups = [group("cheap", { max: 1, pricePerHour: 1 }), group("dear", { pricePerHour: 2 })];
    expect(
      plan([pod("any", 4), pod("picky", 3, { nodeSelector: { pool: "cheap" } })], groups).unplaced,
    ).toEqual([]);
  });

  test("raises a group to its minimum only when told to", () => {
    const groups = [group("general", { min: 2 })];
    expect(added(plan([], groups))).toEqual({});
    expect(added(plan([], groups, { enforceNodeGroupMinSize: true }))).toEqual({ general: 2 });
  });

  test("keeps room for expected demand, and moves that room rather than keep a node for it", () => {
    const demand = [{ name: "headroom/ci", count: 3, requests: { cpu: 2 } }];
    expect(plan([node("n1")], undefined, { demand })).toMatchObject({
      scaleUp: [
        { nodes: [{ pods: [], expected: ["headroom/ci"] }], reason: expect.stringContaining("headroom/ci") },
      ],
      kept: [{ node: "n1", reason: "it holds room for headroom/ci" }],
    });
    expect(removed(plan([node("n1"), node("n2"), node("n3")], undefined, { demand }))).toHaveLength(1);
  });
});

describe("least-cost", () => {
  test.each([
    ["price", { pricePerHour: 3, watts: 100 }, { pricePerHour: 1, watts: 300 }, "large"],
    ["watts", { pricePerHour: 3, watts: 300 }, { watts: 100 }, "large"],
    ["waste", { pricePerHour: 3 }, { watts: 100 }, "small"],
  ])("goes by %s, and says so", (basis, small, large, chosen) => {
    const result = plan([pod("web", 3)], [group("large", { cpu: 16, ...large }), group("small", small)]);
    expect(result.scaleUp).toMatchObject([{ group: chosen, reason: expect.stringContaining(`by ${basis}`) }]);
  });

  test.each([{}, { topologySpreadConstraints: spread("web", ZONE, 100) }])(
    "mixes sizes for the cheapest whole, with %j",
    (spec) => {
      const groups = [
        group("large", { cpu: 16, pricePerHour: 3.6, zone: "a" }),
        group("small", { pricePerHour: 1, zone: "a" }),
      ];
      expect(added(plan(pods("web", 35, 1, spec), groups))).toEqual({ large: 2, small: 1 });
      expect(added(plan(pods("web", 30, 1, spec), groups))).toEqual({ large: 2 });
    },
  );

  test("buys small nodes for Pods that each need their own", () => {
    const groups = [group("large", { cpu: 16, pricePerHour: 3 }), group("small", { pricePerHour: 1 })];
    expect(
      added(plan([pods("db", 5, 1, { affinity: apart("db", HOST) }), pods("web", 15, 1)], groups)),
    ).toEqual({ small: 5 });
  });
});

describe("the standard expanders", () => {
  const groups = [
    group("snug", { cpu: 3, pricePerHour: 3, max: 3, allocatable: { memory: "3Gi" } }),
    group("huge", { cpu: 64, pricePerHour: 9 }),
    group("cheap", { cpu: 4, pricePerHour: 1, max: 3 }),
  ];
  const work = pods("web", 4, 3, { memory: "3Gi" });
  const rank = (name) => [{ priority: 10, patterns: [new RegExp(name)] }];

  test.each([
    ["least-waste", undefined, { snug: 3, cheap: 1 }],
    ["least-nodes", undefined, { huge: 1 }],
    ["most-pods", undefined, { huge: 1 }],
    ["price", undefined, { cheap: 3, snug: 1 }],
    ["priority", rank("ug"), { snug: 3, huge: 1 }],
    ["priority,least-nodes", rank("ug"), { huge: 1 }],
    ["priority,least-cost", rank("snug|cheap"), { cheap: 3, snug: 1 }],
    ["priority,least-waste", rank("none"), { snug: 3, cheap: 1 }],
  ])("%s", (expander, priorities, expected) => {
    expect(added(plan(work, groups, { expander, priorities }))).toEqual(expected);
  });

  test("random places every Pod", () => {
    expect(
      plan(work, groups, { expander: "random" }).scaleUp.flatMap(({ nodes }) =>
        nodes.flatMap((one) => one.pods),
      ),
    ).toHaveLength(4);
  });
});

describe.each(["least-cost", "least-waste"])("zones, with %s", (expander) => {
  const counts = (result) => result.scaleUp.map(({ nodes }) => nodes.flatMap((one) => one.pods).length);

  test("similar groups are evened out, and others are not", () => {
    const present = [node("a1", { pool: "a", zone: "a" }), pod("old", 4, { on: "a1" })];
    expect(added(plan([present, pods("web", 5, 4)], zones(), { expander }))).toEqual({ a: 1, b: 2, c: 2 });
    expect(
      Object.keys(added(plan(pods("web", 6, 4), zones(), { expander, balanceSimilarNodeGroups: false }))),
    ).toHaveLength(1);
    expect(added(plan(pods("web", 6, 4), zones({ c: { labels: { team: "x" } } }), { expander }))).toEqual({
      a: 3,
      b: 3,
    });
  });

  test("Pods that must share a zone get one that holds them all", () => {
    const room = [node("a1", { pool: "a", zone: "a" })];
    const result = plan(
      [room, pods("mpi", 4, 4, { affinity: near("mpi", ZONE) })],
      zones({ a: { max: 2 }, b: { max: 3 } }),
      { expander },
    );
    expect([added(result), result.unplaced]).toEqual([{ c: 4 }, []]);
  });

  test("so do Pods that share a claim with no volume yet", () => {
    const storage = [
      {
        kind: "StorageClass",
        metadata: { name: "gp3" },
        provisioner: "ebs.csi.aws.com",
        volumeBindingMode: "WaitForFirstConsumer",
      },
      {
        kind: "PersistentVolumeClaim",
        metadata: { name: "data", namespace: "shop" },
        spec: { storageClassName: "gp3" },
      },
    ];
    const work = pods("job", 3, 4, {
      volumes: [{ name: "data", persistentVolumeClaim: { claimName: "data" } }],
    });
    expect(Object.values(added(plan([storage, work], zones(), { expander })))).toEqual([3]);
  });

  test("a spread holds over the zones that the plan itself opens", () => {
    const work = [
      pods("web", 9, 0.1, { topologySpreadConstraints: spread("web", ZONE) }),
      ["a", "b", "c"].map((zone) => pod(zone, 1, { nodeSelector: { [ZONE]: zone } })),
    ];
    expect(counts(plan(work, zones(), { expander }))).toEqual([4, 4, 4]);
  });

  test("a spread over hosts holds over the new hosts, and needs no host for each Pod", () => {
    const { scaleUp } = plan(
      pods("web", 9, 1, { topologySpreadConstraints: spread("web", HOST) }),
      undefined,
      { expander },
    );
    expect(scaleUp[0].nodes.map((one) => one.pods.length)).toEqual([3, 3, 3]);
  });

  test("a Pod that must share a host with a pending one gets room beside it", () => {
    const work = [pods("web", 3, 3, { affinity: near("cache", HOST) }), pods("cache", 3, 1)];
    const result = plan(work, undefined, { expander });
    expect([added(result), result.unplaced]).toEqual([{ general: 3 }, []]);
  });
});
