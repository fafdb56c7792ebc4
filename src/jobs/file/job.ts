import { parse } from "node:path";
import type { Path } from "../../formats/input-error.ts";
import { validate } from "../../formats/validation.ts";
import type { YamlDocument } from "../../formats/yaml-document.ts";
import { checkJob } from "./checks.ts";
import type { Param } from "./params.ts";
import { jobSchema, label, type TaskSettings } from "./schema.ts";

export interface Job {
  name: string;
  description?: string;
  params: Record<string, Param>;
  tasks: Task[];
}

export interface Task extends TaskSettings {
  name: string;
  /** Where its settings stand in the file. */
  path: Path;
}

/** Reads and checks all that does not depend on an environment or on the parameters' values. */
export async function readJob(document: YamlDocument): Promise<Job> {
  const {
    name = parse(document.file).name,
    description,
    params,
    ...settings
  } = await document.parse(jobSchema);
  const job = { name, description, params, tasks: [{ ...settings, name: "main", path: [] }] };
  const problems = checkJob(job);
  if ((await validate(label, name)).problems) {
    problems.push({ path: ["name"], message: "the file's name cannot be a job's; set a name" });
  }
  if (problems.length > 0) throw document.error(problems);
  return job;
}
