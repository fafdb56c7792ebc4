import * as z from "zod";
import type { Schedule } from "../../contracts/scheduler.ts";
import {
  duration,
  filledText,
  mapping,
  namedEntries,
  oneOrMore,
  positiveDuration,
  section,
  text,
} from "../../formats/fields.ts";
import { time } from "../../formats/time.ts";
import { keyName, label, paramName } from "./names.ts";

const MOST_TRIGGERS = 50;
const KINDS = ["cron", "every", "at", "webhook", "after"] as const;

const webhook = mapping({
  secret: keyName.describe("The secret that GitHub signs with, or that GitLab sends as its token."),
  events: oneOrMore(filledText).optional().describe("Only these, such as push. Default: all."),
  filter: filledText.optional().describe("Only when this is true, as in ${{ branch == 'main' }}."),
});

const after = mapping({
  job: label,
  status: oneOrMore(z.enum(["succeeded", "failed", "cancelled"])).prefault("succeeded"),
});

const written = mapping({
  cron: filledText.optional().describe("Minute, hour, day, month and weekday."),
  timezone: filledText.optional().describe("For `cron`, such as Europe/Kyiv. Default: UTC."),
  every: positiveDuration
    .refine((ms) => ms % 1000 === 0, "write whole seconds")
    .optional()
    .describe("An interval in real time, such as 15m."),
  at: time.optional().describe("A single time, such as 2027-01-05T09:00:00Z."),
  missed: z
    .enum(["latest", "skip", "all"])
    .optional()
    .describe("Which firings to make up for. Default: latest."),
  window: duration.optional().describe("How much later a run may start, where that saves energy."),
  webhook: webhook.optional(),
  after: after.optional().describe("When a run of another job has ended."),
  params: section(namedEntries(paramName, text)).describe("Values for the runs that it starts."),
});

export type Missed = NonNullable<z.output<typeof written>["missed"]>;

export type Trigger = { params: Record<string, string> } & (
  | { type: "schedule"; schedule: Schedule; missed: Missed; windowMs?: number }
  | ({ type: "webhook" } & z.output<typeof webhook>)
  | ({ type: "after" } & z.output<typeof after>)
);

export type TriggerOf<Type extends Trigger["type"]> = Extract<Trigger, { type: Type }>;

const trigger = written.transform((settings, context): Trigger => {
  const refuse = (key: keyof typeof settings, message: string): void => {
    if (settings[key] !== undefined) context.addIssue({ code: "custom", path: [key], message });
  };
  const { cron, timezone = "UTC", every, at, missed = "latest", window: windowMs, params } = settings;
  const [kind, second] = KINDS.filter((name) => settings[name] !== undefined);
  if (second) refuse(second, `this trigger is already \`${kind}\`; begin another with a -`);
  if (kind !== "cron")
    refuse("timezone", "this goes only with `cron`; a single time takes an offset, such as +02:00");

  const timed = (schedule: Schedule): Trigger => ({ type: "schedule", schedule, missed, windowMs, params });
  if (cron !== undefined) return timed({ type: "cron", expression: cron, timezone });
  if (every !== undefined) return timed({ type: "every", intervalMs: every });
  if (at !== undefined) return timed({ type: "at", time: at });
  for (const key of ["missed", "window"] as const) refuse(key, "this goes only with `cron`, `every` or `at`");
  if (settings.webhook) return { type: "webhook", ...settings.webhook, params };
  if (settings.after) return { type: "after", ...settings.after, params };
  context.addIssue(`a trigger needs one of: ${KINDS.join(", ")}`);
  return z.NEVER;
});

export const triggers = z
  .preprocess(
    (value) => value ?? [],
    z.array(trigger).max(MOST_TRIGGERS, `a job may have up to ${MOST_TRIGGERS} triggers`),
  )
  .prefault([])
  .describe("What starts the job on a server. It can also be started by hand.");

export function triggersOf<Type extends Trigger["type"]>(
  job: { triggers: Trigger[] },
  type: Type,
): TriggerOf<Type>[] {
  return job.triggers.filter((entry): entry is TriggerOf<Type> => entry.type === type);
}
