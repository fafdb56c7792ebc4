import type { AttemptHandle, EnvRunner } from "../../contracts/env-runner.ts";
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
  /** How long a call about an attempt that exists is repeated. */
  persistenceMs: number;
  /** Absent where the run has its process to itself. */
  server?: ServerPorts;
}

export interface ServerPorts {
  /** Throws, and aborts the drive, where another server may have taken the run over. */
  checkLease(): void;
  /** Goes around each `create`, and fails like one where the environment has no room. */
  enter(task: string, environment: string, create: () => Promise<AttemptHandle>): Promise<AttemptHandle>;
  /** Whether storage as a whole is failing, in which case a log waits for it and is never given up. */
  isInTrouble(): boolean;
}
