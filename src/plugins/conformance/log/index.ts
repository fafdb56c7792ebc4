import type { Log } from "../../../contracts/log.ts";
import type { ConformanceCase } from "../case.ts";
import { type StorageSubject, storageCases } from "../instances.ts";
import { followingChecks } from "./following.ts";
import { readingChecks } from "./reading.ts";
import { searchingChecks } from "./searching.ts";
import { writingChecks } from "./writing.ts";

export type LogSubject = StorageSubject<Log>;

export function logCases(subject: LogSubject): ConformanceCase[] {
  return storageCases(subject, {
    ...writingChecks,
    ...readingChecks,
    ...followingChecks,
    ...searchingChecks,
  });
}
