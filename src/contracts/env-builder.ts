import type { Resources } from "./attempt.ts";
import type { Closable } from "./closable.ts";
import type { Json } from "./json.ts";

/** What a task asks of its environment, before parameters are known. */
export interface TaskNeeds {
  job: string;
  task: string;
  /** As written, so it may still hold expressions. */
  image?: string;
  /** The resources that the task sets. */
  resources: (keyof Resources)[];
  clusterSecrets: { name: string; path: (string | number)[] }[];
  /** The task's `platform.<name>`, as the plugin's `jobSettings` schema returned it; else `undefined`. */
  settings: unknown;
}

export interface Remark {
  severity: "error" | "warning";
  /** From the task's root, such as `["platform", "kubernetes", "privileged"]`. */
  path: (string | number)[];
  message: string;
}

/** Decides whether a task may run in an environment, and makes the template that its attempts start from. */
export interface EnvBuilder extends Closable {
  /** Changes nothing and needs no connection, since `validate` calls it. */
  check(task: TaskNeeds): Promise<Remark[]>;
  /** Called only for a task that passed `check`. May be repeated; the result is stored with the job. */
  prepare(task: TaskNeeds): Promise<Json>;
  /** For a builder whose `prepare` makes something outside. May be repeated, also after a restart. */
  remove?(template: Json): Promise<void>;
}
