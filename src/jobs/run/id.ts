import { randomInt } from "node:crypto";

export function runIdOf(attemptId: string): string {
  return attemptId.split("-", 1).join("");
}

/** Sorts by time, and fits into names and labels anywhere. */
export function newRunId(now: number): string {
  return (
    now.toString(36).padStart(9, "0") +
    randomInt(36 ** 7)
      .toString(36)
      .padStart(7, "0")
  );
}
