import { randomInt } from "node:crypto";

/** `position` is the task's in its run, from 0. */
export function attemptId(run: string, position: number, number: number): string {
  return `${run}-${position + 1}-${number}`;
}

export function runIdOf(attempt: string): string {
  return attempt.split("-", 1).join("");
}

export function positionOf(attempt: string): number {
  return Number(attempt.split("-").at(-2)) - 1;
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

export function numberOf(attempt: string): number {
  return Number(attempt.split("-").at(-1));
}

/** Takes the place of the attempt's id in the key of a service's log. */
export function serviceLogId(attempt: string, service: string): string {
  return `${attempt}.${service}`;
}

export function isServiceLog(id: string): boolean {
  return id.includes(".");
}
