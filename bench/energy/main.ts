// npm run bench:energy [-- NAME... --power FILE.csv]
import { parseArgs } from "node:util";
import { runSuite } from "../suite.ts";

const { positionals } = parseArgs({ options: { power: { type: "string" } }, allowPositionals: true });

const BENCHMARKS = {};

await runSuite(BENCHMARKS, positionals);
