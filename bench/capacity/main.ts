// npm run bench:autoscaler [-- NAME... --pods FILE.csv --groups FILE.yaml --seed N]
import { parseArgs } from "node:util";
import { onTheLab } from "../simulation/on-the-lab.ts";
import { runSuite } from "../suite.ts";
import { comingWork, wokenNode } from "./ahead.ts";
import { readBurst } from "./burst.ts";
import { liveAutoscaler } from "./live.ts";
import { burstCost, nodeCount } from "./packing.ts";
import { planning } from "./planning.ts";
import { settledCost } from "./settled.ts";

const { values: given, positionals } = parseArgs({
  options: { pods: { type: "string" }, groups: { type: "string" }, seed: { type: "string", default: "1" } },
  allowPositionals: true,
});

const BENCHMARKS = {
  planning,
  "burst-cost": async () => await burstCost(await readBurst(given)),
  "node-count": async () => await nodeCount(await readBurst(given)),
  "settled-cost": async () => await settledCost(await readBurst(given), Number(given.seed)),
  live: liveAutoscaler,
  "woken-node": wokenNode,
  "coming-work": comingWork,
  "simulation-on-the-lab": onTheLab,
};

await runSuite(BENCHMARKS, positionals);
