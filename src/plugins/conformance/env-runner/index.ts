import { type ConformanceCase, casesOf } from "../case.ts";
import { fileChecks } from "./files.ts";
import { holdChecks } from "./holds.ts";
import { lifeChecks } from "./life.ts";
import { namedOutputChecks } from "./named-outputs.ts";
import { outputChecks } from "./output.ts";
import { serviceChecks } from "./services.ts";
import { stepChecks } from "./steps.ts";
import { type EnvRunnerSubject, Trial } from "./trial.ts";

export function envRunnerCases(subject: EnvRunnerSubject): ConformanceCase[] {
  return casesOf(() => new Trial(subject), {
    ...stepChecks,
    ...outputChecks,
    ...lifeChecks,
    ...holdChecks,
    ...(subject.outputs && namedOutputChecks),
    ...(subject.files && fileChecks),
    ...(subject.services && serviceChecks),
  });
}
