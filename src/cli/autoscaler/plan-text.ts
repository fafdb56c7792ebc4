import type { Plan } from "../../capacity/planner/plan.ts";

export function formatPlan({ scaleUp, scaleDown, kept, placed, unplaced, cost }: Plan): string {
  const sections: [title: string, lines: string[]][] = [
    [
      "Add",
      scaleUp.flatMap(({ group, nodes, reason }) => [
        `${group} +${nodes.length}: ${reason}`,
        ...nodes.map(
          ({ pods, expected = [], machine }, index) =>
            `  ${machine ?? `node ${index + 1}`}: ${[...pods, ...expected.map((name) => `room for ${name}`)].join(", ") || "empty"}`,
        ),
      ]),
    ],
    [
      "Remove",
      scaleDown.flatMap(({ node, reason, moves }) => [
        `${node}: ${reason}`,
        ...Object.entries(moves).map(([pod, to]) => `  ${pod} -> ${to}`),
      ]),
    ],
    ["Keep", kept.map(({ node, reason }) => `${node}: ${reason}`)],
    ["Pending Pods that need no new node", placed.map(({ pod, node }) => `${pod} -> ${node}`)],
    ["Pending Pods that get no node", unplaced.map(({ pod, reason }) => `${pod}: ${reason}`)],
  ];
  const sums = (["pricePerHour", "watts"] as const).flatMap((key) => {
    const [change, unit] = [cost[key], key === "watts" ? "W" : "an hour"];
    return change ? [`It adds ${round(change.added)} and removes ${round(change.removed)} ${unit}.`] : [];
  });
  return [
    ...sections.flatMap(([title, lines]) =>
      lines.length > 0 ? [`${title}\n${lines.map((line) => `  ${line}`).join("\n")}`] : [],
    ),
    ...(scaleUp.length + scaleDown.length > 0 ? sums : ["Nothing would change."]),
  ].join("\n\n");
}

function round(amount: number): number {
  return Number(amount.toFixed(3));
}
