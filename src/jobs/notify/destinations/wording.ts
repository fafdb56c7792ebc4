// A notice in words for people. All of it is plain text, which each destination escapes in its own way.
import { formatDuration } from "../../../formats/duration.ts";
import { clip, type Notice } from "../notice.ts";

const MOST_PARAMS = 10;

const HEADLINES: Record<Notice["event"], string> = {
  failure: "failed",
  recovery: "has recovered",
  success: "succeeded",
  deadline: "missed its deadline",
  commitStatus: "has a new status",
  test: "can reach this destination",
};

export function headlineOf({ job, event }: Notice): string {
  return `${oneLine(job, 200)} ${HEADLINES[event]}`;
}

export function factsOf({ event, run, commit, deadline }: Notice): [label: string, value: string][] {
  if (event === "test") return [["Reason", "someone ran ebbtide doctor --notify"]];
  const failed = (run?.failedTasks ?? []).map(({ name }) => name);
  const params = Object.entries(run?.params ?? {}).slice(0, MOST_PARAMS);
  const facts: [string, string | null | undefined][] = [
    ["Reason", run ? run.reason : "its schedule was missed, so it got no run"],
    ["Deadline", deadline && shortTime(deadline)],
    ["Status", event === "deadline" ? run?.status : null],
    ["Failed tasks", failed.length > 1 ? failed.join(", ") : null],
    ["Run", run && `${run.id} (${run.trigger})`],
    ["Scheduled", run?.scheduledAt && shortTime(run.scheduledAt)],
    ["Took", run && durationOf(run)],
    ["Commit", commit && [commit.sha.slice(0, 12), commit.ref].filter(Boolean).join(" on ")],
    ["Parameters", params.map(([name, value]) => `${name}=${oneLine(value, 80)}`).join(", ")],
    ["Log", run && `ebbtide logs ${run.id}`],
  ];
  return facts.flatMap(([label, value]) => (value ? [[label, oneLine(value, 500)]] : []));
}

export function durationOf({ startedAt, endedAt }: NonNullable<Notice["run"]>): string | null {
  return startedAt && endedAt && formatDuration(Date.parse(endedAt) - Date.parse(startedAt));
}

/** So that a value cannot pass for a line of Ebbtide's own. */
export function oneLine(text: string, most: number): string {
  return clip(text.replaceAll(/[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]+/gu, " ").trim(), most);
}

function shortTime(time: string): string {
  return time.replace(/\.\d+Z$/, "Z");
}
