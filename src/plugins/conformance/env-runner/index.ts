import { type ConformanceCase, casesOf } from "../case.ts";
import { holdChecks, serviceChecks } from "./extras.ts";
import { lifeChecks } from "./life.ts";
import { outputChecks } from "./output.ts";
import { stepChecks } from "./steps.ts";
import { type EnvRunnerSubject, Trial } from "./trial.ts";

export function envRunnerCases(subject: EnvRunnerSubject): ConformanceCase[] {
  return casesOf(() => new Trial(subject), {
    ...stepChecks,
    ...outputChecks,
    ...lifeChecks,
    ...holdChecks,
    ...(subject.services && serviceChecks),
  });
}
