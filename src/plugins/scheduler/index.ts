import { LRUCache } from "lru-cache";
import type { Plugin } from "../../contracts/plugin.ts";
import type { Schedule, Scheduler } from "../../contracts/scheduler.ts";
import { mapping } from "../../formats/fields.ts";
import { suggest } from "../../formats/suggestion.ts";
import { errorText } from "../../formats/thrown.ts";
import { CronRule } from "./cron.ts";
import { Zone } from "../../time/zone.ts";

export function createScheduler(): Scheduler {
  const zones = new LRUCache<string, Zone>({ max: 100, memoMethod: (name) => new Zone(name) });
  const rules = new LRUCache<string, CronRule>({ max: 2000, memoMethod: (text) => new CronRule(text) });
  // Thousands of jobs may ask the same thing in the same second.
  const answers = new LRUCache<string, number>({ max: 2000 });

  const nextOne = (schedule: Schedule, after: number): number | undefined => {
    if (schedule.type === "at") return schedule.time > after ? schedule.time : undefined;
    if (schedule.type === "every") return (Math.floor(after / schedule.intervalMs) + 1) * schedule.intervalMs;
    const question = `${after} ${schedule.timezone} ${schedule.expression}`;
    const answer =
      answers.get(question) ?? rules.memo(schedule.expression).next(zones.memo(schedule.timezone), after);
    answers.set(question, answer);
    return answer;
  };

  return {
    check: async (schedule) => {
      if (schedule.type === "every" && !(schedule.intervalMs > 0))
        return "the interval must be longer than zero";
      if (schedule.type !== "cron") return undefined;
      try {
        zones.memo(schedule.timezone);
      } catch {
        const remedy = suggest(schedule.timezone, Intl.supportedValuesOf("timeZone"));
        return `there is no time zone "${schedule.timezone}"; ${remedy}`;
      }
      try {
        return nextOne(schedule, 0) === undefined
          ? `"${schedule.expression}" never comes: no such day exists`
          : undefined;
      } catch (error) {
        return `"${schedule.expression}" is not a cron expression: ${errorText(error).replace(/^Cron\w+: /, "")}`;
      }
    },
    next: async (schedule, after, count) => {
      const times: number[] = [];
      while (times.length < count) {
        const time = nextOne(schedule, times.at(-1) ?? after);
        if (time === undefined) break;
        times.push(time);
      }
      return times;
    },
  };
}

const plugin: Plugin<"scheduler"> = {
  kind: "scheduler",
  name: "calendar",
  options: mapping({}),
  create: createScheduler,
};

export default plugin;
