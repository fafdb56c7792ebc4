// npm run bench [-- NAME... --pods FILE.csv --groups FILE.yaml --seed N]
import { availableParallelism, cpus } from "node:os";
import { parseArgs } from "node:util";
import { readBurst } from "./capacity/burst.ts";
import { burstCost, nodeCount } from "./capacity/packing.ts";
import { planning } from "./capacity/planning.ts";
import { settledCost } from "./capacity/settled.ts";
import { bigLog } from "./big-log.ts";
import { dueAtOnce } from "./due-at-once.ts";
import { logBulk } from "./log-bulk.ts";
import { logLive } from "./log-live.ts";
import { logShapes } from "./log-shapes.ts";
import { runLists } from "./run-lists.ts";
import { serverLogs } from "./server-logs.ts";
import { triggerLatency } from "./trigger-latency.ts";
import type { Figure } from "./measure.ts";
import { startUp } from "./start-up.ts";
import { trivialJob } from "./trivial-job.ts";

const { values: given, positionals } = parseArgs({
  options: { pods: { type: "string" }, groups: { type: "string" }, seed: { type: "string", default: "1" } },
  allowPositionals: true,
});

const BENCHMARKS: Record<string, () => Promise<Figure[]>> = {
  "start-up": startUp,
  "trivial-job": trivialJob,
  "big-log": bigLog,
  "trigger-latency": triggerLatency,
  "due-at-once": dueAtOnce,
  "server-logs": serverLogs,
  "run-lists": runLists,
  // Before log-bulk, which would spoil its figure for memory.
  "log-shapes": logShapes,
  "log-bulk": logBulk,
  "log-live": logLive,
  planning,
  "burst-cost": async () => await burstCost(await readBurst(given)),
  "node-count": async () => await nodeCount(await readBurst(given)),
  "settled-cost": async () => await settledCost(await readBurst(given), Number(given.seed)),
};

const chosen = positionals.length > 0 ? positionals : Object.keys(BENCHMARKS);
console.log(`Node ${process.version} on ${availableParallelism()} x ${cpus()[0]?.model}`);
for (const name of chosen) {
  const benchmark = BENCHMARKS[name];
  if (!benchmark) throw new Error(`no benchmark ${name}; use one of: ${Object.keys(BENCHMARKS).join(", ")}`);
  for (const { what, value, unit, atMost, detail = "" } of await benchmark()) {
    const verdict = atMost === undefined ? "" : `${value <= atMost ? "met" : "MISSED"}: at most ${atMost}`;
    console.log(
      `${what.padEnd(48)}${`${Number(value.toPrecision(3))} ${unit}`.padEnd(14)}${verdict.padEnd(22)}${detail}`,
    );
    if (atMost !== undefined && value > atMost) process.exitCode = 1;
  }
}
