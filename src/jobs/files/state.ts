// What a run records of its files. It is stored with the run, so its shape is a format.
import type { Hold } from "../../contracts/attempt.ts";

/** The commit that all of a run's tasks get for one repository and ref. */
export interface Checkout {
  repo: string;
  ref: string;
  commit: string;
}

export interface Tally {
  /** Files, links and folders. */
  entries: number;
  /** Of the files' contents. */
  bytes: number;
}

export interface CacheUse {
  /** Absent where no file matches its `keyFiles`. */
  digest?: string;
  status: "restored" | "missed" | "saved";
}

export interface AttemptFiles {
  /** The last hold that the log announced. */
  holding?: Hold;
  /** Stored before the first hold is released, since from then on nothing may be sent again. */
  sent?: boolean;
  /** In the order of the task's. */
  caches?: CacheUse[];
  /** Stored before the last hold is released. */
  collected?: boolean;
  /** Absent where none are stored. */
  artifacts?: Tally;
  /** Why the artifacts could not be kept. */
  fault?: string;
  /** Why it cannot be released, and has to be stopped. */
  stuck?: { reason: string; isWorthRepeating?: boolean };
  warnings?: string[];
}
