import { basename } from "node:path";
import { groupsFile } from "../capacity/group-schema.ts";
import type { EnvBuilder } from "../contracts/env-builder.ts";
import { type Diagnostic, formatDiagnostic, InputError, type Problem } from "../formats/input-error.ts";
import { readTextFile } from "../formats/text-file.ts";
import { isMapping } from "../formats/validation.ts";
import { FLEET_LIMITS, USUAL_LIMITS, YamlDocument } from "../formats/yaml-document.ts";
import { hasWork, readJob } from "../jobs/file/job.ts";
import { jobSchema } from "../jobs/file/schema.ts";
import { reviewSchedules } from "../jobs/file/trigger-checks.ts";
import { checkDestinations } from "../jobs/notify/directory.ts";
import {
  configurationSchema,
  DEFAULT_CONFIGURATION_FILE,
  loadConfiguration,
  readConfiguration,
} from "../server/configuration.ts";
import { environmentsOf, reviewTask } from "../jobs/catalog/review.ts";
import { readScenario } from "../simulation/scenario/reading.ts";
import { EXIT_BAD_INPUT, type GlobalOptions, print, printJson, say } from "./terminal.ts";
import { type Workbench, withWorkbench } from "../server/workbench.ts";

const WORK_KEYS = ["steps", "command", "tasks"];

interface Options extends GlobalOptions {
  environment?: string;
}

interface Verdict {
  file: string;
  valid: boolean;
  errors: readonly Diagnostic[];
  warnings: readonly Diagnostic[];
}

export default async function validate(files: string[], options: Options): Promise<number> {
  const verdicts: Verdict[] = [];
  for (const file of files) verdicts.push(await judge(file, options));
  for (const { file, valid, errors, warnings } of verdicts) {
    for (const warning of warnings) say(`warning: ${formatDiagnostic(warning)}`);
    if (!valid) say(new InputError(errors).message);
    else if (!options.json) print(`${file}: ok`);
  }
  if (options.json) printJson({ files: verdicts });
  return verdicts.every(({ valid }) => valid) ? 0 : EXIT_BAD_INPUT;
}

async function judge(file: string, options: Options): Promise<Verdict> {
  try {
    const text = await readTextFile(file, FLEET_LIMITS.bytes);
    const whole = new YamlDocument(text, file, isPlainlyJob(text) ? USUAL_LIMITS : FLEET_LIMITS);
    if (!isScenario(whole) && !isGroupsFile(whole) && isConfiguration(whole)) {
      await withWorkbench(await readConfiguration(whole), ({ environments }) => environments.checkAll());
      return { file, valid: true, errors: [], warnings: [] };
    }
    // The other kinds have narrower limits.
    const document = whole.within(USUAL_LIMITS);
    if (isScenario(document)) {
      const { notes } = await readScenario(document);
      return { file, valid: true, errors: [], warnings: notes.map((message) => ({ file, message })) };
    }
    if (isGroupsFile(document)) {
      await document.parse(groupsFile);
      return { file, valid: true, errors: [], warnings: [] };
    }
    const warnings = await withWorkbench(await loadConfiguration(options.config), (bench) =>
      checkJob(document, bench, options),
    );
    return { file, valid: true, errors: [], warnings: warnings.map((warning) => document.locate(warning)) };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { file, valid: false, errors: error.diagnostics, warnings: [] };
  }
}

/** Known without the slow YAML parser, so that a job past its limits is refused quickly. */
function isPlainlyJob(text: string): boolean {
  try {
    return hasWorkKey(JSON.parse(text));
  } catch {
    return new RegExp(`^(${WORK_KEYS.join("|")}):`, "m").test(text);
  }
}

function hasWorkKey(value: unknown): boolean {
  return isMapping(value) && WORK_KEYS.some((key) => key in value);
}

function isScenario({ value }: YamlDocument): boolean {
  return (
    isMapping(value) && !("steps" in value) && ["nodes", "duration", "warmUp"].some((key) => key in value)
  );
}

function isGroupsFile({ value }: YamlDocument): boolean {
  return isMapping(value) && "headroom" in value;
}

function isConfiguration({ file, value }: YamlDocument): boolean {
  // A job with no work is less likely than a configuration of only its services.
  const { services: _inBoth, ...ofJobsOnly } = jobSchema.shape;
  const keysIn = (shape: object): number =>
    Object.keys(isMapping(value) ? value : {}).filter((key) => key in shape).length;
  if (hasWorkKey(value)) return false;
  return (
    basename(file) === DEFAULT_CONFIGURATION_FILE ||
    keysIn(configurationSchema.shape) > keysIn(ofJobsOnly) ||
    hasOnlyMappings(value)
  );
}

/** For a file whose keys are misspelt: a job always has a list or a text among its values. */
function hasOnlyMappings(value: unknown): boolean {
  // Other systems keep their tasks under `jobs`.
  const isOfJobs = (key: string): boolean => key in jobSchema.shape || key === "jobs";
  return isMapping(value) && Object.keys(value).every((key) => isMapping(value[key]) && !isOfJobs(key));
}

/** Throws the errors, and gives the warnings. */
async function checkJob(
  document: YamlDocument,
  { host, environments }: Workbench,
  { environment }: Options,
): Promise<Problem[]> {
  const job = await readJob(document);
  const unknown = environment === undefined ? undefined : environments.unknown(environment);
  if (unknown) throw new InputError(`--environment: ${unknown}`);
  const { errors, warnings } =
    job.triggers.length === 0
      ? { errors: [] as Problem[], warnings: [] as Problem[] }
      : await reviewSchedules(job, await host.create(host.useOf("scheduler")), Date.now());
  for (const task of job.tasks.filter(hasWork)) {
    const { names, problems } =
      environment === undefined ? environmentsOf(task, environments) : { names: [environment], problems: [] };
    // The job may be meant for a server with another configuration, or be given its environment by a flag.
    (host.configuration.written && task.environment ? errors : warnings).push(...problems);
    const builders = new Map<string, EnvBuilder>();
    for (const name of problems.length === 0 ? names : []) {
      const builder = await environments.offlineBuilder(name);
      if (builder) builders.set(name, builder);
    }
    const review = await reviewTask({ job, task }, environments, builders);
    errors.push(...review.errors);
    warnings.push(...review.warnings);
  }
  const used = job.tasks.flatMap((task) => environmentsOf(task, environments).names).join(",");
  const { notifications } = host.configuration;
  // With no destinations here, they are in the configuration of a server elsewhere.
  (Object.keys(notifications).length > 0 ? errors : warnings).push(
    ...checkDestinations(notifications, job, { job: job.name, environments: used }),
  );
  if (errors.length > 0) throw document.error(errors);
  return warnings;
}
