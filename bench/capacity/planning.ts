import { type GroupSpec, nodeGroups } from "../../src/capacity/group-schema.ts";
import { snapshotOf } from "../../src/capacity/snapshot/file.ts";
import { type Figure, percentile } from "../measure.ts";
import { nodeOf, nodesIn, planFor, podOf, randomFrom, type Size } from "./objects.ts";

const [ZONE, HOST] = ["topology.kubernetes.io/zone", "kubernetes.io/hostname"];
const REPLICAS = 50;

const GROUPS = nodeGroups.parse(
  ["a", "b", "c"].flatMap((zone) =>
    [16, 32].map((cpu) => ({
      name: `${cpu}-${zone}`,
      pricePerHour: cpu * 0.048,
      selector: { pool: `${cpu}-${zone}` },
      template: { allocatable: { cpu, memory: `${cpu * 4}Gi`, pods: 110 }, labels: { [ZONE]: zone } },
    })),
  ),
);
const LARGE = GROUPS.filter(({ name }) => name.startsWith("32"));

function sizeFrom(random: () => number): Size {
  return { milliCpu: 100 + Math.floor(random() * 1000), mebibytes: 128 + Math.floor(random() * 4096) };
}

function workloads(
  pods: number,
  replicas: number,
  specOf: (app: number, pod: number) => object = () => ({}),
): object[] {
  const random = randomFrom(1);
  return Array.from({ length: pods / replicas }, (_, app) => {
    const size = sizeFrom(random);
    return Array.from({ length: replicas }, (_unused, index) =>
      podOf(`app${app}-${index}`, size, specOf(app, app * replicas + index), `app${app}`),
    );
  }).flat();
}

function nodes(count: number): object[] {
  return Array.from({ length: count }, (_, index) =>
    nodeOf(`node-${index}`, LARGE[index % LARGE.length] as GroupSpec),
  );
}

function fifths(app: number): object {
  const labelSelector = { matchLabels: { app: `app${app}` } };
  const spread = (topologyKey: string): object => ({
    topologySpreadConstraints: [
      { maxSkew: 1, topologyKey, whenUnsatisfiable: "DoNotSchedule", labelSelector },
    ],
  });
  const term = (topologyKey: string): object => ({
    requiredDuringSchedulingIgnoredDuringExecution: [{ labelSelector, topologyKey }],
  });
  return (
    [
      {},
      spread(ZONE),
      spread(HOST),
      { affinity: { podAffinity: term(ZONE) } },
      { affinity: { podAntiAffinity: term(HOST) } },
    ][app % 5] ?? {}
  );
}

const CASES: { what: string; atMost: number; groups: GroupSpec[]; objects: (scale: number) => object[] }[] = [
  {
    what: "50,000 Pods onto 1,000 new nodes",
    atMost: 1,
    groups: LARGE,
    objects: (scale) => workloads(50_000 * scale, REPLICAS),
  },
  {
    what: "the same, each Pod of another size",
    atMost: 1,
    groups: LARGE,
    objects: (scale) => workloads(50_000 * scale, 1),
  },
  {
    what: "50,000 Pods onto 1,000 existing nodes",
    atMost: 1,
    groups: LARGE,
    objects: (scale) => [...nodes(1000 * scale), ...workloads(50_000 * scale, REPLICAS)],
  },
  {
    what: "20,000 Pods with spread and affinity",
    atMost: 3,
    groups: GROUPS,
    objects: (scale) => workloads(20_000 * scale, REPLICAS, fifths),
  },
  {
    what: "scale-down over 2,000 nodes of 40 Pods",
    atMost: 2,
    groups: LARGE,
    objects: (scale) => {
      const random = randomFrom(2);
      const sizes = Array.from({ length: 1600 * scale }, () => ({
        milliCpu: 50 + Math.floor(random() * 500),
        mebibytes: 128 + Math.floor(random() * 1500),
      }));
      const pods = Array.from({ length: 80_000 * scale }, (_, index) => {
        const app = Math.floor(random() * sizes.length);
        return podOf(
          `pod-${index}`,
          sizes[app] as Size,
          { nodeName: `node-${index % (2000 * scale)}` },
          `app${app}`,
        );
      });
      return [...nodes(2000 * scale), ...pods];
    },
  },
];

/** From a snapshot in memory, as the loop has it, to the plan. Each is the median of three. */
export async function planning(): Promise<Figure[]> {
  return CASES.flatMap(({ what, atMost, groups, objects }) => {
    const [usual, tenfold] = [1, 10].map((scale) => {
      const snapshot = snapshotOf(objects(scale));
      let detail = "";
      const times = [1, 2, 3].map(() => {
        const start = performance.now();
        const plan = planFor(snapshot, groups);
        detail = `+${nodesIn(plan)} -${plan.scaleDown.length} nodes, ${plan.unplaced.length} unplaced`;
        return (performance.now() - start) / 1000;
      });
      return { seconds: percentile(times, 0.5), detail };
    }) as [Timing, Timing];
    return [
      { what, value: usual.seconds, unit: "s", atMost, detail: usual.detail },
      {
        what: "  ten times the Pods and nodes",
        value: tenfold.seconds / usual.seconds,
        unit: "x",
        atMost: 12,
        detail: tenfold.detail,
      },
    ];
  });
}

interface Timing {
  seconds: number;
  detail: string;
}
