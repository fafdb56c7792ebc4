// What a job file says about notifications.
import * as z from "zod";
import { mapping, oneOrMore, positiveDuration } from "../../formats/fields.ts";
import type { Problem } from "../../formats/input-error.ts";
import { keyName } from "../file/names.ts";

const MOST_RULES = 20;
const USUAL_EVENTS = ["failure", "recovery", "deadline"] as const;

const event = z.enum(["failure", "recovery", "success", "deadline"]);

export type NotifyEvent = z.output<typeof event>;

const rule = z.union([
  mapping({
    to: keyName.describe("A destination that the server's configuration names."),
    on: oneOrMore(event).optional().describe("Default: failure, recovery and deadline."),
  }),
  keyName.transform((to) => ({ to, on: undefined })),
]);

// None has a default, so a job that uses none of them keeps its digest.
export const notifyKeys = {
  notify: oneOrMore(rule)
    .refine((rules) => rules.length <= MOST_RULES, `a job may notify up to ${MOST_RULES} destinations`)
    .optional()
    .describe("Who hears of its runs on a server."),
  deadline: positiveDuration
    .optional()
    .describe("A run that has not ended this long after its time is reported, and goes on."),
  commitStatus: keyName
    .optional()
    .describe("A GitHub or GitLab destination that shows each run's status on its commit."),
};

export type NotifySettings = z.output<z.ZodObject<typeof notifyKeys>>;

export function listenersOf({ notify = [] }: NotifySettings, wanted: NotifyEvent): string[] {
  const rules = notify.filter(({ on = USUAL_EVENTS }) => on.some((listed) => listed === wanted));
  return [...new Set(rules.map(({ to }) => to))];
}

/** Refuses what would never send anything, since someone would rely on it. */
export function checkNotify(settings: NotifySettings): Problem[] {
  if (settings.deadline === undefined)
    return (settings.notify ?? []).flatMap(({ on }, index) =>
      on?.includes("deadline")
        ? [
            {
              path: ["notify", index, "on"],
              message: "the job has no `deadline` to miss; set one, such as 2h",
            },
          ]
        : [],
    );
  if (listenersOf(settings, "deadline").length > 0) return [];
  return [
    {
      path: ["deadline"],
      message:
        "nobody would hear of it; add it to `notify`. To stop a run that takes too long, use `timeout`",
    },
  ];
}
