// Which times of a schedule become runs.
import type { Schedule, Scheduler } from "../../contracts/scheduler.ts";
import { digestOf } from "../../formats/digest.ts";
import { InputError } from "../../formats/input-error.ts";
import type { JobVersion } from "../catalog/versions.ts";
import { type TriggerOf, triggersOf } from "../file/triggers.ts";
import type { RunRequest } from "../queue/new-run.ts";
import { paramsOf } from "./values.ts";

const MOST_MADE_UP = 100;
const MOST_BACKFILLED = 1000;
const ON_TIME_MS = 60_000;
const PAGE = 200;

export interface Moment {
  /** The first firing that has not been dealt with. It is not after `now`. */
  nextAt: number;
  now: number;
  resumedAt: number;
  endsAt: number | undefined;
}

export interface Due {
  times: number[];
  nextAt: number | null;
  /** The firings from this one, and before that time, get no run. */
  missed?: { from: number; to: number };
}

/** A firing is missed once the next is due, or a minute has passed, or if the job was paused at its time. */
export async function dueFirings(
  scheduler: Scheduler,
  { schedule, missed }: TriggerOf<"schedule">,
  { nextAt, now, resumedAt, endsAt = Infinity }: Moment,
): Promise<Due> {
  const until = Math.min(now, endsAt);
  if (nextAt > until) return { times: [], nextAt: null };
  const [second] = await nextTimes(scheduler, schedule, nextAt, 1);
  const isOnlyOne = second === undefined || second > until;
  const recent = isOnlyOne
    ? [nextAt]
    : await lastFirings(scheduler, schedule, {
        from: nextAt,
        until,
        count: missed === "all" ? MOST_MADE_UP : 1,
      });
  const times =
    missed === "skip" ? recent.filter((time) => now - time <= ON_TIME_MS && time >= resumedAt) : recent;
  const following = isOnlyOne ? second : (await nextTimes(scheduler, schedule, until, 1))[0];
  return {
    times,
    nextAt: following ?? null,
    missed: times[0] === nextAt ? undefined : { from: nextAt, to: times[0] ?? until },
  };
}

/** Looks back in growing steps, since a weekend can hold hundreds of thousands of firings. */
async function lastFirings(
  scheduler: Scheduler,
  schedule: Schedule,
  { from, until, count }: { from: number; until: number; count: number },
): Promise<number[]> {
  for (let reachMs = 1000 * count; ; reachMs *= 4) {
    const start = Math.max(from, until - reachMs);
    const times = await firingsBetween(scheduler, schedule, start, until);
    if (times.length >= count || start === from) return times.slice(-count);
  }
}

/** Both ends are included. It stops early once it has more than `most`. */
async function firingsBetween(
  scheduler: Scheduler,
  schedule: Schedule,
  from: number,
  until: number,
  most = Infinity,
): Promise<number[]> {
  const times: number[] = [];
  for (let size = 2; times.length <= most; size = Math.min(size * 4, PAGE)) {
    const page = (await nextTimes(scheduler, schedule, times.at(-1) ?? from - 1, size)).filter(
      (time) => time <= until,
    );
    times.push(...page);
    if (page.length < size) break;
  }
  return times;
}

/** A scheduler that did not move forward would make the server fire without end. */
async function nextTimes(
  scheduler: Scheduler,
  schedule: Schedule,
  after: number,
  count: number,
): Promise<number[]> {
  const times = await scheduler.next(schedule, after, count);
  if (times.every((time, index) => Number.isSafeInteger(time) && time > (times[index - 1] ?? after)))
    return times;
  throw new Error("the scheduler gave times that do not rise");
}

/** Triggers that meet at one time with the same values make one run, and so does a backfill of that time. */
export function scheduledRequest(
  version: JobVersion,
  trigger: TriggerOf<"schedule">,
  time: number,
): RunRequest {
  const values = Object.keys(trigger.params).length > 0 ? ` ${digestOf(trigger.params)}` : "";
  return {
    version,
    params: paramsOf(version.definition, trigger),
    scheduledAt: time,
    cause: { type: trigger.schedule.type },
    firing: `schedule ${time}${values}`,
  };
}

/** The runs that the job's schedules ask for from `from` to `to`, both included, oldest first. */
export async function backfillRequests(
  scheduler: Scheduler,
  version: JobVersion,
  { from, to }: { from: number; to: number },
): Promise<RunRequest[]> {
  const triggers = triggersOf(version.definition, "schedule");
  if (triggers.length === 0)
    throw new InputError(`${version.job} has no \`cron\`, \`every\` or \`at\` to take the times from`);
  const requests = new Map<string | undefined, RunRequest>();
  for (const trigger of triggers) {
    for (const time of await firingsBetween(scheduler, trigger.schedule, from, to, MOST_BACKFILLED)) {
      const request = scheduledRequest(version, trigger, time);
      requests.set(request.firing, request);
    }
    if (requests.size > MOST_BACKFILLED)
      throw new InputError([
        { field: "to", message: `the range holds more than the limit of ${MOST_BACKFILLED} runs; split it` },
      ]);
  }
  return [...requests.values()].sort((a, b) => a.scheduledAt - b.scheduledAt);
}
