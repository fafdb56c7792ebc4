import type { Closable } from "../../contracts/closable.ts";

export interface ConformanceCase {
  name: string;
  /** Rejects where the plugin breaks its contract. */
  run: () => Promise<void>;
}

export type Checks<T> = Record<string, (subject: T) => Promise<void>>;

/** Gives each check a subject of its own, and closes it afterwards. */
export function casesOf<T extends Closable>(
  open: () => T | Promise<T>,
  checks: Checks<T>,
): ConformanceCase[] {
  return Object.entries(checks).map(([name, check]) => ({
    name,
    run: async () => {
      const subject = await open();
      try {
        await check(subject);
      } finally {
        await subject.close?.();
      }
    },
  }));
}
