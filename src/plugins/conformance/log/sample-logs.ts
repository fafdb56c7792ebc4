import { createHash } from "node:crypto";
import type { Log, LogKey } from "../../../contracts/log.ts";
import type { LogEntry } from "../../../contracts/log-entry.ts";

export const KEY: LogKey = { job: "job", run: "run", attempt: "attempt" };
export const NOON = Date.UTC(2026, 0, 1, 12);
export const MINUTE = 60_000;

/** Text stands for output. */
export type Item = string | LogEntry;

export function keyOf(name: string, job = "job"): LogKey {
  return { job, run: `run-${name}`, attempt: `attempt-${name}` };
}

export function entriesOf(items: Item[]): LogEntry[] {
  return items.map((item) => (typeof item === "string" ? { type: "output", data: Buffer.from(item) } : item));
}

/** Appends a batch that is shown at once. */
export function show(log: Log, key: LogKey, items: Item[], at?: number): Promise<void> {
  return log.append(key, { entries: entriesOf(items), cursor: "shown" }, at);
}

/** Appends a batch with no cursor. */
export function hold(log: Log, key: LogKey, items: Item[]): Promise<void> {
  return log.append(key, { entries: entriesOf(items) });
}

/** A finished log, with a batch for each item. */
export async function store(log: Log, key: LogKey, items: Item[], at?: number): Promise<void> {
  await log.resume(key);
  for (const item of items) await show(log, key, [item], at);
  await log.finish(key);
}

/** `line 1 <hash>` and so on: 76 bytes or so each, which do not compress to nothing. */
export function numberedLines(count: number): string {
  const hash = (n: number): string => createHash("sha256").update(String(n)).digest("hex");
  return Array.from({ length: count }, (_, index) => `line ${index + 1} ${hash(index)}\n`).join("");
}

export function piecesOf(data: Buffer, bytes: number): LogEntry[] {
  return Array.from({ length: Math.ceil(data.length / bytes) }, (_, index) => ({
    type: "output",
    data: data.subarray(index * bytes, (index + 1) * bytes),
  }));
}
