// npm run bench [-- NAME...]
import { bigArtifact } from "./big-artifact.ts";
import { bigLog } from "./big-log.ts";
import { dueAtOnce } from "./due-at-once.ts";
import { graphSize, taskHandOver } from "./graphs.ts";
import { logBulk } from "./log-bulk.ts";
import { logLive } from "./log-live.ts";
import { logShapes } from "./log-shapes.ts";
import { runLists } from "./run-lists.ts";
import { serverLogs } from "./server-logs.ts";
import { triggerLatency } from "./trigger-latency.ts";
import { startUp } from "./start-up.ts";
import { runSuite } from "./suite.ts";
import { trivialJob } from "./trivial-job.ts";

const BENCHMARKS = {
  "start-up": startUp,
  "trivial-job": trivialJob,
  "big-log": bigLog,
  "big-artifact": bigArtifact,
  "trigger-latency": triggerLatency,
  "task-hand-over": taskHandOver,
  "graph-size": graphSize,
  "due-at-once": dueAtOnce,
  "server-logs": serverLogs,
  "run-lists": runLists,
  // Before log-bulk, which would spoil its figure for memory.
  "log-shapes": logShapes,
  "log-bulk": logBulk,
  "log-live": logLive,
};

await runSuite(BENCHMARKS, process.argv.slice(2));
