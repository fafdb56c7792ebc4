// The rules for when a job starts and what it may run beside, which its schema cannot state.
import type { Scheduler } from "../../contracts/scheduler.ts";
import { type Problem, under } from "../../formats/input-error.ts";
import { suggest } from "../../formats/suggestion.ts";
import { errorText } from "../../formats/thrown.ts";
import { formatTime } from "../../formats/time.ts";
import { ExpressionCheck } from "./expression-check.ts";
import type { Job } from "./job.ts";
import { paramReader } from "./params.ts";
import { namesInScope } from "./scope.ts";
import { hasExpression } from "./template.ts";
import type { Trigger } from "./triggers.ts";

const READABLE: Record<Trigger["type"], string[]> = {
  schedule: [],
  webhook: ["event", "branch", "tag", "payload.*"],
  after: ["upstream.id", "upstream.status", "upstream.params.*"],
};

export function checkTriggers(job: Job): Problem[] {
  const problems = job.triggers.flatMap((trigger, index) =>
    under(["triggers", index], checkTrigger(trigger, job)),
  );
  const key = new ExpressionCheck(namesInScope(job.params));
  key.template(["overlapKey"], job.overlapKey);
  if (job.overlapKey !== undefined && job.overlap === "allow")
    problems.push({ path: ["overlapKey"], message: "this has no effect with `overlap: allow`" });
  if ((job.concurrency.limit ?? 1) > 1 && job.overlap !== "allow" && job.overlapKey === undefined) {
    const message = "runs still go one at a time; add `overlap: allow`, or an `overlapKey`";
    problems.push({ path: ["concurrency", "limit"], message });
  }
  return [...problems, ...key.problems];
}

function checkTrigger(trigger: Trigger, job: Job): Problem[] {
  const check = new ExpressionCheck(READABLE[trigger.type]);
  const { problems } = check;
  if (trigger.type === "webhook") check.condition(["webhook", "filter"], trigger.filter);
  if (trigger.type === "after" && trigger.job === job.name)
    problems.push({
      path: ["after", "job"],
      message: "a job cannot start after itself; use `every` or `retries`",
    });
  for (const [name, typed] of Object.entries(trigger.params)) {
    const path = ["params", name];
    const param = Object.hasOwn(job.params, name) ? job.params[name] : undefined;
    const message = param && !hasExpression(typed) ? paramReader(param)(typed).error : undefined;
    check.template(path, typed);
    if (message) problems.push({ path, message });
    if (!param)
      problems.push({
        path,
        atKey: true,
        message: `unknown parameter; ${suggest(name, Object.keys(job.params))}`,
      });
  }
  for (const [name, param] of Object.entries(job.params)) {
    if (param.default === undefined && !Object.hasOwn(trigger.params, name))
      problems.push({
        path: [],
        message: `the parameter ${name} has no default; give it a value under this trigger's \`params\``,
      });
  }
  return problems;
}

/** What only the scheduler, and the time of day, can tell. */
export async function reviewSchedules(
  job: Job,
  scheduler: Scheduler,
  now: number,
): Promise<{ errors: Problem[]; warnings: Problem[] }> {
  const [errors, warnings]: [Problem[], Problem[]] = [[], []];
  for (const [index, trigger] of job.triggers.entries()) {
    if (trigger.type !== "schedule") continue;
    const { schedule } = trigger;
    const path = ["triggers", index, schedule.type];
    const message = await Promise.resolve()
      .then(() => scheduler.check(schedule))
      .catch((error: unknown) => `the scheduler could not check this: ${errorText(error)}`);
    if (message !== undefined) errors.push({ path, message });
    if (schedule.type === "at" && schedule.time <= now)
      warnings.push({ path, message: `${formatTime(schedule.time)} has passed` });
  }
  return { errors, warnings };
}
