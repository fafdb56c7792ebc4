import { describe, expect, test } from "vitest";
import { added, group, HOST, near, plan, pod, pods, spread, ZONE } from "../../../test/support/capacity.ts";

const priced = (name, cpu, pricePerHour, rest) => group(name, { cpu, pricePerHour, ...rest });

test.each([2, 4])("a limit of %i nodes is not spent on small ones that strand Pods", (maxNodesTotal) => {
  const result = plan(pods("web", 8, 3), [priced("small", 4, 1), priced("large", 16, 8)], { maxNodesTotal });
  expect(result.unplaced).toEqual([]);
});

describe.each(["least-cost", "least-waste"])("with %s", (expander) => {
  test("a Pod goes to a zone that has room for those that must follow it", () => {
    const crew = [pod("db", 3), pods("web", 5, 3, { affinity: near("db", ZONE) })];
    const groups = [priced("a", 4, 1, { zone: "a", max: 2 }), priced("b", 4, 1, { zone: "b" })];
    expect(added(plan(crew, groups, { expander }))).toEqual({ b: 6 });
  });

  test("no zone is opened that Pods must spread over and cannot use", () => {
    const over = (app, count, cpu) => pods(app, count, cpu, { topologySpreadConstraints: spread(app, ZONE) });
    const groups = [priced("large", 16, 16, { zone: "b" }), priced("tiny", 2, 1, { zone: "a" })];
    expect(plan([over("db", 6, 5), over("web", 4, 0.5)], groups, { expander }).unplaced).toEqual([]);
  });
});

describe("least-cost counts the whole plan", () => {
  const demand = [{ name: "headroom/ci", count: 1, requests: { cpu: 3 } }];

  test("with headroom", () => {
    expect(
      added(plan([pod("web", 3)], [priced("small", 4, 1), priced("large", 8, 1.5)], { demand })),
    ).toEqual({ large: 1 });
  });

  test("but serves a real Pod before headroom", () => {
    const result = plan([pod("web", 2)], [priced("small", 4, 1, { max: 1 })], { demand });
    expect(result.scaleUp[0].nodes).toEqual([{ pods: ["shop/web"] }]);
  });

  test("with the nodes that a minimum asks for", () => {
    const groups = [priced("a", 4, 2, { min: 1 }), priced("b", 4, 1)];
    expect(added(plan(pods("web", 2, 1), groups, { enforceNodeGroupMinSize: true }))).toEqual({ a: 1 });
  });

  test("with Pods that spread over hosts", () => {
    const web = pods("web", 6, 1.5, { topologySpreadConstraints: spread("web", HOST) });
    expect(
      plan(web, [priced("small", 2, 2), priced("large", 8, 8)]).cost.pricePerHour.added,
    ).toBeLessThanOrEqual(12);
  });
});
