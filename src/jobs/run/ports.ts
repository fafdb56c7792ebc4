import type { EnvRunner } from "../../contracts/env-runner.ts";
import type { Json } from "../../contracts/json.ts";
import type { Log } from "../../contracts/log.ts";
import type { RunEvent } from "./machine.ts";
import type { Run } from "./state.ts";
import type { TaskPlan } from "./task-plan.ts";

/** All that a run needs from the program around it. */
export interface RunPorts {
  /** Nothing is done on the strength of a new state before this has resolved. */
  save(run: Run, event: RunEvent): Promise<void>;
  runner(environment: string): Promise<EnvRunner>;
  plan(task: string): Promise<TaskPlan>;
  template(task: string, environment: string): Promise<Json>;
  log: Pick<Log, "append" | "resume" | "finish">;
  /** Trouble that does not change the run, such as a failed call that will be repeated. */
  notify(message: string): void;
  /** How long none of a task's environments may answer before its attempt fails. Its `startTimeout` holds too. */
  patienceMs: number;
}
