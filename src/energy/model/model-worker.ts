import { parentPort, workerData } from "node:worker_threads";
import { challenge } from "./challenge.ts";

parentPort?.postMessage(challenge(...(workerData as Parameters<typeof challenge>)));
