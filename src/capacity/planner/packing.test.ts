import fc from "fast-check";
import { expect, test } from "vitest";
import { added, GPU, group, plan, pod } from "../../../test/support/capacity.ts";

const ROOM = [10_000, 10_000, 10_000];
const share = fc.noBias(fc.integer({ min: 200, max: 2200 }));
const sizes = fc.sample(fc.tuple(share, share, share), { seed: 1, numRuns: 800 });
const unlike = (optionsOf = () => ({})) =>
  sizes.map(([cpu, memory, gpus], index) =>
    pod(`web-${index}`, `${cpu}m`, { memory: `${memory}Mi`, gpus, ...optionsOf(index) }),
  );
const typed = (name, rest) =>
  group(name, { cpu: 10, allocatable: { memory: "10000Mi", [GPU]: 10_000 }, ...rest });
const indicesOn = ({ pods }) => pods.map((key) => Number(key.split("-")[1]));
const loadOf = (indices) => ROOM.map((_, at) => indices.reduce((sum, index) => sum + sizes[index][at], 0));

test("unlike Pods take within 2% of the fewest nodes, and overfill none", () => {
  const [{ nodes }] = plan(unlike(), [typed("only", { max: 200 })]).scaleUp;
  const fewest = Math.ceil(Math.max(...loadOf([...sizes.keys()])) / ROOM[0]);
  expect(nodes.length).toBeLessThanOrEqual(fewest * 1.02);
  expect(nodes.flatMap(indicesOn).sort((a, b) => a - b)).toEqual([...sizes.keys()]);
  expect(Math.max(...nodes.flatMap((node) => loadOf(indicesOn(node))))).toBeLessThanOrEqual(ROOM[0]);
});

test("tight packing keeps selectors, and zones even", () => {
  const picky = (index) => (index % 10 === 0 ? { nodeSelector: { pool: "a" } } : {});
  const groups = ["a", "b", "c"].map((zone) => typed(zone, { zone }));
  const result = plan(unlike(picky), groups, {
    balanceSimilarNodeGroups: true,
    balancingIgnoreLabel: ["pool"],
  });
  const elsewhere = result.scaleUp.filter((order) => order.group !== "a").flatMap(({ nodes }) => nodes);
  expect(elsewhere.flatMap(indicesOn).filter((index) => index % 10 === 0)).toEqual([]);
  expect(Math.abs(added(result).b - added(result).c)).toBeLessThanOrEqual(1);
});
