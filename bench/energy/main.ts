// npm run bench:energy [-- NAME... --power FILE.csv --data FOLDER --scenarios FOLDER]
import { parseArgs } from "node:util";
import { batchWeek, savings } from "../simulation/savings.ts";
import { runSuite } from "../suite.ts";
import { books } from "./books.ts";
import { polling } from "./meters.ts";
import { forecastError, forecastSpeed } from "./forecast.ts";
import { modelError, modelTraining } from "./model.ts";

const { values: given, positionals } = parseArgs({
  options: { power: { type: "string" }, data: { type: "string" }, scenarios: { type: "string" } },
  allowPositionals: true,
});

const BENCHMARKS = {
  books,
  "meters-redfish": async () => await polling("redfish"),
  "meters-redfish-closing": async () => await polling("redfish-closing"),
  "meters-snmp-v2c": async () => await polling("snmp-v2c"),
  "meters-snmp-v3": async () => await polling("snmp-v3"),
  "forecast-error": async () => await forecastError(given.data),
  "forecast-speed": forecastSpeed,
  savings: async () => await savings(given.scenarios),
  "batch-week": async () => await batchWeek(given.scenarios, given.data),
  "model-error": async () => await modelError(given.power),
  "model-training": modelTraining,
};

await runSuite(BENCHMARKS, positionals);
