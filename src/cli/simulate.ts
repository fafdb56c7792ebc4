import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { YamlDocument } from "../formats/yaml-document.ts";
import { optimumOf } from "../simulation/optimum.ts";
import { POLICIES, type Policy } from "../simulation/policies.ts";
import { replay } from "../simulation/replay.ts";
import { pageOf } from "../simulation/report/page.ts";
import { CAVEAT, rowsOf, titleOf, withSavings } from "../simulation/report/summary.ts";
import { readScenario } from "../simulation/scenario/reading.ts";
import type { Scenario } from "../simulation/scenario/scenario.ts";
import { syntheticScenario } from "../simulation/scenario/synthetic.ts";
import type { Outcome } from "../simulation/tally.ts";
import { formatRows } from "./client/table.ts";
import { OutputFile } from "./simulate/output-file.ts";
import { progressOf } from "./simulate/progress.ts";
import { timelineIn } from "./simulate/timeline.ts";
import { type GlobalOptions, print, printJson, say } from "./terminal.ts";

interface Options extends GlobalOptions {
  policy?: Policy;
  timeline?: string;
  report?: string;
}

export default async function simulate([file]: string[], options: Options): Promise<number> {
  const scenario = await (file === undefined
    ? syntheticScenario()
    : readScenario(await YamlDocument.read(file)));
  const { policy: chosen } = options;
  const taken = [...scenario.files];
  const [timeline, report] = (["timeline", "report"] as const).map((flag) => {
    const path = options[flag];
    if (path === undefined) return undefined;
    const output = new OutputFile(`--${flag}`, path, taken);
    taken.push(path);
    return output;
  });
  for (const note of scenario.notes) say(note);

  const main = chosen ?? "ebbtide";
  // A saving is always against hpa-only.
  const others = POLICIES.filter((policy) => policy !== main && (!chosen || policy === "hpa-only"));
  const beside = playBeside(scenario, others);
  const showProgress = progressOf(main, scenario);
  const record = timeline && timelineIn(timeline, scenario);
  const outcome = replay(scenario, main, (moment) => {
    showProgress(moment);
    record?.(moment);
  });
  const results = withSavings([...(await beside()), outcome, optimumOf(scenario)]);
  report?.write(pageOf(scenario, results));
  for (const output of [timeline, report]) output?.close();

  const { name, isSynthetic, notes } = scenario;
  const items = results.map(({ course: _, ...figures }) => figures);
  if (options.json) printJson({ scenario: name, synthetic: isSynthetic, notes, policies: items });
  else print([titleOf(scenario), formatRows(rowsOf(results)), CAVEAT].join("\n\n"));
  return 0;
}

/** Until its outcomes are asked for, it does not keep a command that has failed from ending. */
function playBeside(scenario: Scenario, policies: Policy[]): () => Promise<Outcome[]> {
  if (policies.length === 0) return async () => [];
  say(`playing ${policies.join(" and ")}`);
  const worker = new Worker(new URL("policy-worker.js", import.meta.url), {
    workerData: { scenario, policies },
  });
  const answer = once(worker, "message");
  worker.unref();
  return async () => {
    worker.ref();
    return (await answer)[0] as Outcome[];
  };
}
