// What an attempt's files mean for its result.
import type { AttemptResult } from "../../contracts/attempt.ts";
import type { Ending } from "../run/state.ts";
import type { AttemptFiles } from "./state.ts";

export function changeFiles(files: AttemptFiles = {}, change: AttemptFiles): AttemptFiles {
  return {
    ...files,
    ...change,
    // A log that is read again announces its holds again.
    ...(files.holding === "after" && { holding: "after" }),
    warnings: [...new Set([...(files.warnings ?? []), ...(change.warnings ?? [])])],
  };
}

export function explainByFiles(ending: Ending, files: AttemptFiles | undefined): Ending {
  if (!files) return ending;
  const result = resultOf(ending.result, files);
  const succeeded = result.outcome.type === "exited" && result.outcome.exitCode === 0;
  const fault = succeeded ? (files.fault ?? ending.fault) : ending.fault;
  const untold = files.fault === undefined || files.fault === fault ? [] : [files.fault];
  const warnings = [...(result.warnings ?? []), ...(files.warnings ?? []), ...untold];
  return { ...ending, result: { ...result, warnings }, fault };
}

function resultOf(result: AttemptResult, { holding, sent, stuck }: AttemptFiles): AttemptResult {
  const { type } = result.outcome;
  const neverStarted = { type: "lost", neverStarted: true } as const;
  if (holding !== "before") return result;
  if (stuck && (type === "stopped" || type === "startFailed"))
    return {
      ...result,
      outcome: stuck.isWorthRepeating ? neverStarted : { type: "startFailed" },
      message: stuck.reason,
    };
  // It has given up waiting for a server that was away, or was taken away before its release.
  if (type === "startFailed" || (type === "lost" && !sent)) return { ...result, outcome: neverStarted };
  return result;
}
