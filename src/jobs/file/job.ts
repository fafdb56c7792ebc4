import { parse } from "node:path";
import type { Path } from "../../formats/input-error.ts";
import { validate } from "../../formats/validation.ts";
import type { YamlDocument } from "../../formats/yaml-document.ts";
import { checkNotify } from "../notify/settings.ts";
import { checkJob } from "./checks.ts";
import { inherit } from "./defaults.ts";
import { arrange } from "./graph.ts";
import type { GraphSettings } from "./graph-schema.ts";
import { label } from "./names.ts";
import { type JobSettings, jobSchema, type TaskSettings } from "./schema.ts";
import { checkTriggers } from "./trigger-checks.ts";

/** A server stores it as JSON, so its shape is a format. */
export interface Job extends JobSettings {
  name: string;
  /** The `if` beside `tasks`, which skips them all. */
  if?: string;
  /** Each comes after those that it needs. */
  tasks: Task[];
}

export interface Task extends TaskSettings, GraphSettings {
  name: string;
  /** Where its settings stand in the file. */
  path: Path;
  /** The settings that stand at the top of the file instead. */
  inherited?: Path[];
}

/** Reads and checks all that does not depend on a plugin or on the parameters' values. */
export async function readJob(document: YamlDocument, defaultName = parse(document.file).name): Promise<Job> {
  const {
    name = defaultName,
    description,
    params,
    triggers,
    overlap,
    overlapKey,
    priority,
    concurrency,
    end,
    notify,
    deadline,
    commitStatus,
    tasks: written,
    ...task
  } = await document.parse(jobSchema);
  const tasks = written ? readTasks(document, task, written) : [{ ...task, name: "main", path: [] }];
  const job = {
    name,
    description,
    params,
    triggers,
    overlap,
    overlapKey,
    priority,
    concurrency,
    end,
    notify,
    deadline,
    commitStatus,
    tasks,
  };
  if (written && task.if !== undefined) Object.assign(job, { if: task.if });
  const problems = [...checkJob(job), ...checkTriggers(job), ...checkNotify(job)];
  if ((await validate(label, name)).problems) {
    problems.push({
      path: ["name"],
      message: `${JSON.stringify(name.slice(0, 80))} cannot be a job's name; set another`,
    });
  }
  if (problems.length > 0) throw document.error(problems);
  return job;
}

function readTasks(
  document: YamlDocument,
  { if: _ofTheRun, steps, command, ...defaults }: TaskSettings,
  parsed: Record<string, TaskSettings & GraphSettings>,
): Task[] {
  if (steps ?? command) {
    const key = steps ? "steps" : "command";
    throw document.error([{ path: [key], message: `write \`${key}\` or \`tasks\`, not both`, atKey: true }]);
  }
  const written = (document.value as { tasks: Record<string, unknown> }).tasks;
  const arranged = arrange(
    Object.entries(parsed).map(([name, own]) => {
      const { settings, inherited } = inherit(defaults, own, written[name]);
      return { ...settings, name, path: ["tasks", name], inherited };
    }),
  );
  if ("problems" in arranged) throw document.error(arranged.problems);
  return arranged.tasks;
}

/** False for a task that is only an approval. */
export function hasWork({ steps, command }: TaskSettings): boolean {
  return steps !== undefined || command !== undefined;
}
