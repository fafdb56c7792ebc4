// What a stored run, or one that a schedule will make, is going to ask of its environments.
import type { Footprint } from "../contracts/demand.ts";
import { InputError } from "../formats/input-error.ts";
import { groupBy } from "../formats/maps.ts";
import type { Templates } from "../jobs/catalog/templates.ts";
import type { JobVersion } from "../jobs/catalog/versions.ts";
import type { EnvironmentSet } from "../jobs/environment-set.ts";
import type { Job } from "../jobs/file/job.ts";
import { claimOf } from "../jobs/queue/new-run.ts";
import type { Claim } from "../jobs/queue/occupancy.ts";
import { definitionOf, isOpen, originOf, type Run, type TaskRun } from "../jobs/run/state.ts";
import { worstOf } from "../jobs/run/status.ts";
import { planTask } from "../jobs/run/task-plan.ts";
import { factsAhead, factsOf } from "../jobs/run/upstream.ts";

export interface RunSketch {
  claim: Claim;
  overlap: Job["overlap"];
  /** Those that have work left, each after those that it needs. */
  tasks: TaskSketch[];
}

export interface TaskSketch {
  name: string;
  /** Its name in the job, which the combinations of a matrix share. */
  origin: string;
  /** The task whose history stands for it. */
  timedAs: string;
  /** Only while it waits for its turn. */
  needs?: string[];
  maxParallel?: number;
  awaitsApproval: boolean;
  /** Where it may go, in order; where it is, once it has been placed. */
  places: { environment: string; pod?: Footprint }[];
  timeoutMs?: number;
  /** Of a retry. */
  dueAt?: number;
  startedAt?: number;
}

export interface Sketchers {
  environments: EnvironmentSet;
  templates: Templates;
}

type Size = Pick<TaskSketch, "places" | "timeoutMs">;

/** How a task, or a whole matrix, turns out if all that is still to run succeeds. */
interface Fate {
  succeeds: boolean;
  /** Its own, or that of a task before it. */
  hasFailure: boolean;
  /** Itself; or, if it has nothing to run, the tasks that it waits for. */
  endsWith: string[];
}

/** `earlier` is of the same run, and spares working out each Pod of a large one at each change. */
export async function sketchRun(
  version: JobVersion,
  run: Run,
  parts: Sketchers,
  earlier?: RunSketch,
): Promise<RunSketch> {
  const known = new Map(earlier?.tasks.map((task) => [task.name, task]));
  const tasks: TaskSketch[] = [];
  const fates = new Map<string, Fate>();
  for (const [origin, siblings] of groupBy(run.tasks, originOf)) {
    const { name: timedAs, when, needs = [] } = siblings[0] as TaskRun;
    const needed = needs.flatMap((name) => fates.get(name) ?? []);
    const waitsFor = [...new Set(needed.flatMap(({ endsWith }) => endsWith))];
    const isAfterFailure = needed.some(({ hasFailure }) => hasFailure);
    const isReached =
      when === "always" ||
      (when === "failure" ? isAfterFailure : !isAfterFailure && needed.every(({ succeeds }) => succeeds));
    const count = tasks.length;
    for (const task of siblings.filter((one) => isOpen(one) && (isReached || !one.blocked))) {
      const before = known.get(task.name);
      const isAsBefore =
        before &&
        Boolean(before.needs) === Boolean(task.blocked) &&
        before.places.length === task.environments.length;
      const size = isAsBefore ? before : await sizeOf(version, run, task, parts);
      if (size)
        tasks.push({ ...sketchTask(task, size), timedAs, needs: task.blocked ? waitsFor : undefined });
    }
    const hasWork = tasks.length > count;
    const soFar = worstOf(
      run,
      siblings.filter((one) => !isOpen(one)),
    );
    fates.set(origin, {
      succeeds: soFar === "succeeded" || (soFar === "skipped" && hasWork),
      hasFailure: isAfterFailure || soFar === "failed",
      endsWith: hasWork ? [origin] : waitsFor,
    });
  }
  return { claim: claimOf(version.definition, run), overlap: version.definition.overlap, tasks };
}

function sketchTask(task: TaskRun, { places, timeoutMs }: Size): Omit<TaskSketch, "timedAs"> {
  const { name, matrix, approval, attempts, dueAt } = task;
  const open = attempts.find(({ end }) => !end);
  return {
    name,
    origin: originOf(task),
    maxParallel: matrix?.maxParallel,
    awaitsApproval: approval !== undefined && !approval.decision,
    places: places.filter(({ environment }) => environment === (open?.placed?.environment ?? environment)),
    timeoutMs,
    dueAt: attempts.length > 0 ? dueAt : undefined,
    startedAt: open?.startedAt,
  };
}

/** `undefined` where it will not run. */
async function sizeOf(
  version: JobVersion,
  run: Run,
  task: TaskRun,
  { environments, templates }: Sketchers,
): Promise<Size | undefined> {
  if (task.environments.length === 0) return { places: [] };
  const definition = definitionOf(version.definition, task);
  const facts = (task.blocked ? factsAhead : factsOf)(run, task);
  const planned = await planTask(version.definition, definition, facts, async () => ({ value: "" }));
  if (!("plan" in planned)) return undefined;
  const footprintIn = async (environment: string): Promise<Footprint | undefined> => {
    const runner = await environments.runner(environment);
    if (!runner.footprint) return undefined;
    const template = await templates.get(version, definition, environment);
    return await runner.footprint({ ...planned.plan, id: run.id, template });
  };
  const places: Size["places"] = [];
  for (const environment of task.environments) {
    const pod = await footprintIn(environment).catch((error: unknown): undefined => {
      // The environment will refuse it, so it needs no node there.
      if (!(error instanceof InputError)) throw error;
    });
    places.push({ environment, pod });
  }
  return { places, timeoutMs: planned.plan.timeoutMs };
}
