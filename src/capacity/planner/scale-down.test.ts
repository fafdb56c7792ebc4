import { describe, expect, test } from "vitest";
import {
  added,
  apart,
  budget,
  GPU,
  group,
  HOST,
  node,
  plan,
  pod,
  pods,
  removed,
  SAFE,
  whyKept,
} from "../../../test/support/capacity.ts";

/** A node that stays, with room for 2 more cores. */
const anchor = [node("anchor"), pod("base", 2, { on: "anchor" })];
const noted = (annotations) => ({ metadata: { annotations } });
const scratch = { volumes: [{ name: "scratch", emptyDir: {} }] };
const young = { namespace: "kube-system", creationTimestamp: "2027-01-05T08:30:00Z" };

describe("scale-down", () => {
  test("puts two 30% Pods on one node, and leaves two 70% Pods on two", () => {
    const two = (cpu) =>
      plan([node("n1"), node("n2"), pod("a", cpu, { on: "n1" }), pod("b", cpu, { on: "n2" })]);
    expect(two(1.2)).toMatchObject({
      scaleDown: [{ node: "n2", moves: { "shop/b": "n1" } }],
      kept: [{ node: "n1", reason: "it is to take Pods from n2" }],
    });
    expect(whyKept(two(2.8), "n1")).toBe("70% of its cpu is requested, and only below 50% would it go");
  });

  test.each([
    [noted({ [SAFE]: "false" }), /safe-to-evict: false/],
    [noted({ "karpenter.sh/do-not-disrupt": "true" }), /do-not-disrupt/],
    [
      {
        metadata: { labels: { "ebbtide/installation": "x" }, annotations: { [SAFE]: "true" } },
        priority: -100,
      },
      /job of Ebbtide's/,
    ],
    [{ owner: null }, /no controller/],
    [{ owner: "Workflow" }, /belongs to a Workflow/],
    [scratch, /local storage in its volume scratch/],
    [{ volumes: [{ name: "host", hostPath: {} }] }, /local storage/],
    [{ metadata: young }, /young system Pod/],
    [{ resourceClaims: [{ name: "gpu" }], ...noted({ [SAFE]: "true" }) }, /dynamic resource claims/],
    [{ nodeSelector: { [HOST]: "n1" } }, /fits on no other node: the node selector/],
    [{ affinity: apart("base", HOST) }, /anti-affinity/],
  ])("keeps a node for a Pod with %j", (spec, reason) => {
    expect(whyKept(plan([anchor, node("n1"), pod("web", 1, { on: "n1", ...spec })]), "n1")).toMatch(reason);
  });

  test.each([
    [{ owner: null, ...scratch, ...noted({ [SAFE]: "true" }) }, {}],
    [{ ...scratch, ...noted({ [`${SAFE}-local-volumes`]: "other, scratch" }) }, {}],
    [{ volumes: [{ name: "ram", emptyDir: { medium: "Memory" } }] }, {}],
    [scratch, { skipNodesWithLocalStorage: false }],
    [{ owner: "Workflow" }, { skipNodesWithCustomControllerPods: false }],
    [{ metadata: young }, { skipNodesWithSystemPods: false }],
    [{ metadata: { namespace: "kube-system" } }, {}],
    [{ owner: "DaemonSet", ...noted({ [SAFE]: "false" }) }, {}],
    [{ owner: null, ...noted({ "kubernetes.io/config.mirror": "x" }) }, {}],
    [{ owner: null, status: { phase: "Succeeded" } }, {}],
    [{ owner: null, priority: -100 }, {}],
  ])("removes it for one with %j under %j", (spec, settings) => {
    expect(
      removed(plan([anchor, node("n1"), pod("web", 1, { on: "n1", ...spec })], undefined, settings)),
    ).toEqual(["n1"]);
  });

  test.each([
    [
      noted({ "cluster-autoscaler.kubernetes.io/scale-down-disabled": "true" }),
      {},
      {},
      /scale-down-disabled/,
    ],
    [noted({ "karpenter.sh/do-not-disrupt": "true" }), {}, {}, /do-not-disrupt/],
    [{ pool: "other" }, {}, {}, /no node group/],
    [{}, { min: 1 }, {}, /at its minimum of 1/],
    [{}, {}, { coresTotal: "4:100" }, /least cores-total of 4/],
    [{}, {}, { scaleDownEnabled: false }, /switched off/],
  ])("keeps an empty node with %j %j %j", (options, bounds, settings, reason) => {
    expect(whyKept(plan([node("n1", options)], [group("general", bounds)], settings), "n1")).toMatch(reason);
  });

  test("of two drains that each fit the same free space, one goes ahead", () => {
    const picky = (on) => pod(on, 1.5, { on, nodeSelector: { pool: "fixed" } });
    const nodes = [node("anchor", { pool: "fixed" }), node("n1"), node("n2")];
    expect(removed(plan([nodes, pod("base", 2, { on: "anchor" }), picky("n1"), picky("n2")]))).toHaveLength(
      1,
    );
  });

  test("of two drains that each use a budget's last disruption, one goes ahead", () => {
    const objects = [
      anchor,
      node("n1"),
      node("n2"),
      pod("web-1", 0.1, { on: "n1" }),
      pod("web-2", 0.1, { on: "n2" }),
    ];
    const counts = [0, 1, 2].map((allowed) => removed(plan([...objects, budget("web", allowed)])).length);
    expect(counts).toEqual([0, 1, 2]);
    expect(whyKept(plan([...objects, budget("web", 1)]), "n1")).toBe(
      "the disruption budget shop/web is used up by other drains",
    );
    expect(whyKept(plan([...objects, budget("web", 9), budget("web", 9, "again")]), "n1")).toMatch(
      /more than one/,
    );
  });

  test("a node with more Pods than their budget allows goes only in turns", () => {
    const objects = [anchor, node("n1"), pods("web", 2, 0.1, { on: "n1" }), budget("web", 1)];
    expect(whyKept(plan(objects), "n1")).toMatch(/allows 1 of the 2 evictions/);
    expect(removed(plan(objects, undefined, { evictInTurns: true }))).toEqual(["n1"]);
  });

  test("a GPU node is judged on its GPUs alone", () => {
    const objects = (gpus) => [
      node("big", { pool: "other", cpu: 64, allocatable: { [GPU]: 8 } }),
      node("n1", { allocatable: { [GPU]: 4 } }),
      pod("job", 3.9, { on: "n1", gpus }),
    ];
    expect([1, 2].map((gpus) => removed(plan(objects(gpus))))).toEqual([["n1"], []]);
  });

  test("DaemonSets count toward use unless they are ignored", () => {
    const objects = [
      anchor,
      node("n1"),
      pod("logs", 1.5, { on: "n1", owner: "DaemonSet" }),
      pod("web", 1, { on: "n1" }),
    ];
    expect(
      [false, true].map((ignore) =>
        removed(plan(objects, undefined, { ignoreDaemonsetsUtilization: ignore })),
      ),
    ).toEqual([[], ["n1"]]);
  });

  test("moves nothing to a node that is cordoned, not ready or starting", () => {
    const starting = { ready: false, metadata: { creationTimestamp: "2027-01-05T08:59:00Z" } };
    for (const options of [{ unschedulable: true }, { ready: false }, starting])
      expect(whyKept(plan([node("n0", options), node("n1"), pod("web", 1, { on: "n1" })]), "n1")).toMatch(
        /fits on no other node/,
      );
  });

  test("of two underused nodes, the dearer goes", () => {
    const objects = [
      node("a", { pool: "dear" }),
      node("b", { pool: "cheap" }),
      pod("x", 1.5, { on: "a" }),
      pod("y", 1, { on: "b" }),
    ];
    expect(
      removed(plan(objects, [group("dear", { pricePerHour: 3 }), group("cheap", { pricePerHour: 1 })])),
    ).toEqual(["a"]);
  });
});

describe("replacing nodes", () => {
  const groups = (pricePerHour) => [
    group("large", { cpu: 16, pricePerHour: 4 }),
    group("small", { pricePerHour }),
  ];
  const large = (name, options) => [
    node(name, { pool: "large", cpu: 16 }),
    pods(name, 3, 3, { on: name, ...options }),
  ];

  test("only when asked, and only for a real saving", () => {
    expect(removed(plan(large("n1"), groups(1)))).toEqual([]);
    expect(removed(plan(large("n1"), groups(1.3), { replaceNodes: true }))).toEqual([]);
    const result = plan(large("n1"), groups(1), { replaceNodes: true });
    expect(added(result)).toEqual({ small: 3 });
    expect(result.scaleDown).toMatchObject([
      { node: "n1", replaced: true, reason: "3 of small can do its work at 25% less by price" },
    ]);
    expect(Object.keys(result.scaleDown[0].moves)).toHaveLength(3);
  });

  test("within its share of the nodes, budgets and blockers", () => {
    const four = ["n1", "n2", "n3", "n4"].flatMap((name) =>
      large(name, { affinity: apart("other", HOST), nodeSelector: {} }),
    );
    const count = (objects, settings) =>
      removed(plan(objects, groups(0.1), { replaceNodes: true, ...settings })).length;
    expect([count(four), count(four, { replaceMaxShare: 0.5 })]).toEqual([1, 2]);
    expect(count([...large("n1"), budget("n1", 2)])).toBe(0);
    expect(count(large("n1", noted({ [SAFE]: "false" })))).toBe(0);
  });
});

test("a Pod that may not preempt is not moved into an expendable Pod's room", () => {
  const full = [node("n2"), pod("db", 2.5, { on: "n2" }), pod("filler", 1.5, { on: "n2", priority: -100 })];
  const result = (preemptionPolicy) =>
    plan([full, node("n1"), pod("web", 1, { on: "n1", preemptionPolicy })]);
  expect([removed(result("PreemptLowerPriority")), removed(result("Never"))]).toEqual([["n1"], []]);
});

test("a Pod that is stuck past its grace period is no use of a node", () => {
  const stuck = pod("stuck", 3, { on: "n1", metadata: { deletionTimestamp: "2027-01-02T00:00:00Z" } });
  expect(
    removed(plan([node("n1"), stuck, pod("web", 0.2, { on: "n1" }), node("n2"), pod("db", 3, { on: "n2" })])),
  ).toEqual(["n1"]);
});

test("an owner that is no controller does not replace a Pod", () => {
  const bare = pod("web", 1, {
    on: "n1",
    metadata: { ownerReferences: [{ kind: "ConfigMap", name: "web" }] },
  });
  const result = plan([node("n1"), bare, node("n2"), pod("db", 3, { on: "n2" })], [group()], {
    skipNodesWithCustomControllerPods: false,
  });
  expect(whyKept(result, "n1")).toContain("has no controller");
});
