// npm run bench:energy [-- NAME... --power FILE.csv]
import { parseArgs } from "node:util";
import { runSuite } from "../suite.ts";
import { books } from "./books.ts";
import { modelError, modelTraining } from "./model.ts";

const { values: given, positionals } = parseArgs({
  options: { power: { type: "string" } },
  allowPositionals: true,
});

const BENCHMARKS = {
  books,
  "model-error": async () => await modelError(given.power),
  "model-training": modelTraining,
};

await runSuite(BENCHMARKS, positionals);
