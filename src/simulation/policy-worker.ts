import { parentPort, workerData } from "node:worker_threads";
import type { Policy } from "./policies.ts";
import { replay } from "./replay.ts";
import type { Scenario } from "./scenario/scenario.ts";

const { scenario, policies } = workerData as { scenario: Scenario; policies: Policy[] };
parentPort?.postMessage(policies.map((policy) => replay(scenario, policy)));
