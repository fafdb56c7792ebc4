import { createHash } from "node:crypto";
import { isMapping } from "./validation.ts";

/** The same for equal data, whatever the order of its keys. */
export function digestOf(data: unknown): string {
  const sorted = JSON.stringify(data, (_key, value: unknown) =>
    isMapping(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value,
  );
  return createHash("sha256").update(sorted).digest("hex").slice(0, 32);
}
