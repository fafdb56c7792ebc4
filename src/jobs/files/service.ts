import type { FileStore } from "./store.ts";

/** What all runs of a server, or the one run of a command, share. */
export interface FileService {
  store: FileStore;
  /** May be the same store. Without one, no cache is used. */
  caches?: FileStore;
  /** Where git works. What a killed process leaves there, which may be a key, is for its owner to remove. */
  scratch: string;
  /** For one checkout, one cache, or one attempt's artifacts. */
  maxBytes: number;
  /** For each transfer. */
  timeoutMs: number;
  /** The job is that of the user who runs the process, so it may use that user's repositories and keys. */
  isOwn: boolean;
  /** A folder that takes the place of every checkout. */
  workingCopy?: string;
}
