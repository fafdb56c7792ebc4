// What delivery and collection have in common.
import type { AttemptHandle } from "../../contracts/env-runner.ts";
import { EnvironmentError, failureOf } from "../../contracts/environment-error.ts";
import { BrokenArchive, readTar, type TarEntry } from "../../formats/tar.ts";
import { errorText } from "../../formats/thrown.ts";
import type { Selection } from "./selection.ts";

/** An attempt that is being held. */
export interface Site {
  handle: AttemptHandle;
  workingDirectory: string | undefined;
  signal: AbortSignal;
}

/** They may be more than the selection, and are not checked. */
export async function* entriesFrom(
  { handle, workingDirectory, signal }: Site,
  { roots }: Selection,
): AsyncGenerator<TarEntry> {
  if (!handle.getFiles) throw new Error("this environment cannot move files");
  const over = new AbortController();
  try {
    yield* readTar(
      handle.getFiles(roots, { directory: workingDirectory, signal: AbortSignal.any([signal, over.signal]) }),
    );
  } finally {
    over.abort();
  }
}

/** Says in a failure what was being done, and keeps its kind. */
export function inContext(context: string, cause: unknown): EnvironmentError {
  const { kind, retryAfterMs } = failureOf(cause);
  return new EnvironmentError(kind, `${context}: ${errorText(cause)}`, { cause, retryAfterMs });
}

export async function withContext<T>(context: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (cause) {
    throw inContext(context, cause);
  }
}

/** Some container runtimes drop the end of a command's output now and then, and report no failure. */
export async function againIfBroken<T>(work: () => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof BrokenArchive) || tries === 3) throw error;
    }
  }
}
