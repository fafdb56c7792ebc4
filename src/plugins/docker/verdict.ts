// What an attempt's container says about its result.
import type { AttemptResult } from "../../contracts/attempt.ts";
import { formatBytes } from "../../formats/quantity.ts";
import { type Report, resultOfReport } from "../script/report.ts";
import { markOf } from "./marks.ts";
import type { Container, Plan } from "./objects.ts";

export function startFailure(cause: string, { scripted }: Plan): AttemptResult {
  const hasNoShell = scripted && /\/bin\/sh\W+.*(no such file|not found)/i.test(cause);
  return {
    outcome: { type: "startFailed" },
    message: hasNoShell ? "the image has no shell, so use `command` in place of `steps`" : cause,
  };
}

export function resultOfExit(container: Container, plan: Plan, report: Report | undefined): AttemptResult {
  const { State, HostConfig } = container;
  const ranMs = Math.max(0, Date.parse(State.FinishedAt) - Date.parse(State.StartedAt));
  const result = { ...judge(container, plan, report, ranMs), ranMs };
  if (!State.OOMKilled && !report?.outOfMemoryKills) return result;
  const limit = HostConfig.Memory
    ? `the limit is ${formatBytes(HostConfig.Memory)}; raise resources.memory`
    : "the machine had no more; set resources.memory";
  return result.outcome.type === "exited" && result.outcome.exitCode !== 0
    ? { ...result, message: `out of memory: ${limit}` }
    : { ...result, warnings: [`a process was killed, out of memory: ${limit}`] };
}

function judge(container: Container, plan: Plan, report: Report | undefined, ranMs: number): AttemptResult {
  const [mark, { ExitCode: exitCode, OOMKilled }] = [markOf(container), container.State];
  if (report && report.halt !== "stop") return resultOfReport(report, false);
  if (mark === "stopped") return { outcome: { type: "stopped" } };
  if (mark === "overdue" || ranMs > (plan.killAfterMs ?? Infinity)) return { outcome: { type: "timedOut" } };
  if (report) return resultOfReport(report, false);
  if (!plan.scripted || (OOMKilled && exitCode !== 0)) return { outcome: { type: "exited", exitCode } };
  return {
    outcome: { type: "lost", neverStarted: false },
    message: `its container ended with code ${exitCode} and no result, as when it is killed or the engine restarts`,
  };
}
