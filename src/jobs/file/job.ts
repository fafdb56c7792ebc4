import { parse } from "node:path";
import type { Path } from "../../formats/input-error.ts";
import { validate } from "../../formats/validation.ts";
import type { YamlDocument } from "../../formats/yaml-document.ts";
import { checkJob } from "./checks.ts";
import { label } from "./names.ts";
import { type JobSettings, jobSchema, type TaskSettings } from "./schema.ts";
import { checkTriggers } from "./trigger-checks.ts";

/** A server stores it as JSON, so its shape is a format. */
export interface Job extends JobSettings {
  name: string;
  tasks: Task[];
}

export interface Task extends TaskSettings {
  name: string;
  /** Where its settings stand in the file. */
  path: Path;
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
    ...task
  } = await document.parse(jobSchema);
  const tasks = [{ ...task, name: "main", path: [] }];
  const job = { name, description, params, triggers, overlap, overlapKey, priority, concurrency, end, tasks };
  const problems = [...checkJob(job), ...checkTriggers(job)];
  if ((await validate(label, name)).problems) {
    problems.push({
      path: ["name"],
      message: `${JSON.stringify(name.slice(0, 80))} cannot be a job's name; set another`,
    });
  }
  if (problems.length > 0) throw document.error(problems);
  return job;
}
