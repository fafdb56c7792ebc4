import type { AttemptResult } from "../../contracts/attempt.ts";
import type { Usage } from "../../contracts/usage.ts";

/** What the script writes down just before it exits. */
export interface Report {
  exitCode: number;
  /** Set when the steps did not run to their end by themselves. */
  halt?: string;
  failedStep?: number;
  outOfMemoryKills: number;
  usage: Usage;
  outputs?: string;
}

const START_FAILURES = new Map([
  ["hold", "no step ran, because the attempt was not released in time"],
  ["disk", "no step ran, because the scripts could not be written; the disk may be full or read-only"],
]);

export function parseReport(text: string | undefined, token: string): Report | undefined {
  const [, firstLine = "", rest = ""] = /^([^\n]*)\n(.*)$/s.exec(text ?? "") ?? [];
  const [head, ...pairs] = firstLine.trim().split(/ +/);
  if (head !== `ebbtide:${token}`) return undefined;
  const fields = new Map(pairs.map((pair) => [pair.split("=")[0], pair.split("=")[1]]));
  const number = (key: string, divisor = 1): number | undefined => {
    const value = fields.get(key);
    return value && /^\d+$/.test(value) ? Number(value) / divisor : undefined;
  };
  const exitCode = number("code");
  const trailerAt = rest.lastIndexOf(`${head} `);
  const isWhole = fields.has("outputs") ? trailerAt >= 0 && rest.endsWith("\n") : rest === "";
  if (exitCode === undefined || !isWhole) return undefined;
  return {
    exitCode,
    outputs: rest.endsWith(`${head} 0\n`) ? rest.slice(0, trailerAt) : undefined,
    halt: fields.get("halt") || undefined,
    failedStep: number("step"),
    outOfMemoryKills: number("oom") ?? 0,
    usage: {
      cpuSeconds:
        number("cpu_us", 1e6) ??
        number("cpu_ns", 1e9) ??
        sumTimes(fields.get("cpu_user"), fields.get("cpu_system")),
      peakMemoryBytes: number("memory"),
    },
  };
}

/** `stopRequested` tells our own SIGTERM from anyone else's, such as that of a step which runs `kill 0`. */
export function resultOfReport(report: Report, stopRequested: boolean): AttemptResult {
  if (report.halt === "timeout") return { outcome: { type: "timedOut" } };
  if (report.halt === "stop" && stopRequested) return { outcome: { type: "stopped" } };
  const startFailure = START_FAILURES.get(report.halt ?? "");
  if (startFailure) return { outcome: { type: "startFailed" }, message: startFailure };
  return {
    outcome: { type: "exited", exitCode: report.exitCode, step: report.failedStep },
    message: report.halt ? "the steps were ended by a signal that Ebbtide did not send" : undefined,
    ...(report.outputs !== undefined && { outputs: report.outputs }),
  };
}

/** Adds figures as the shell's `times` prints them: `1m2.50s`. */
function sumTimes(...times: (string | undefined)[]): number | undefined {
  let total = 0;
  for (const time of times) {
    const match = /^(\d+)m(\d+)[.,](\d+)s$/.exec(time ?? "");
    if (!match) return undefined;
    total += Number(match[1]) * 60 + Number(`${match[2]}.${match[3]}`);
  }
  return Number(total.toFixed(6));
}
