// npm run bench:energy [-- NAME... --power FILE.csv]
import { parseArgs } from "node:util";
import { runSuite } from "../suite.ts";
import { books } from "./books.ts";
import { polling } from "./meters.ts";
import { modelError, modelTraining } from "./model.ts";

const { values: given, positionals } = parseArgs({
  options: { power: { type: "string" } },
  allowPositionals: true,
});

const BENCHMARKS = {
  books,
  "meters-redfish": async () => await polling("redfish"),
  "meters-redfish-closing": async () => await polling("redfish-closing"),
  "meters-snmp-v2c": async () => await polling("snmp-v2c"),
  "meters-snmp-v3": async () => await polling("snmp-v3"),
  "model-error": async () => await modelError(given.power),
  "model-training": modelTraining,
};

await runSuite(BENCHMARKS, positionals);
