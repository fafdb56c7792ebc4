import { setMaxListeners } from "node:events";
import { type Logger, pino } from "pino";

// Nothing is lost by leaving sooner: all that matters is stored before it is acted on.
const STOP_WITHIN_MS = 5000;

export interface Service {
  journal: Logger;
  /** Aborts at SIGINT or SIGTERM. */
  signal: AbortSignal;
  /** Ends the process shortly, even if something keeps it alive. */
  leaveSoon(this: void): void;
}

/** Makes this process one that runs until it is stopped, and logs JSON lines. */
export function becomeService(farewell: string): Service {
  const journal = pino(
    {
      base: undefined,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
    },
    process.stderr,
  );
  const stop = new AbortController();
  // Each loop waits on it.
  setMaxListeners(0, stop.signal);
  const leaveSoon = (): void => void setTimeout(() => process.exit(), STOP_WITHIN_MS).unref();
  for (const signal of ["SIGINT", "SIGTERM"]) {
    process.on(signal, () => {
      if (!stop.signal.aborted) journal.info(farewell);
      stop.abort();
      leaveSoon();
    });
  }
  // A plugin can throw from a timer of its own, where no call is there to catch it.
  process.on("uncaughtException", (error) =>
    journal.error({ err: error }, "an error was not caught; Ebbtide goes on"),
  );
  return { journal, signal: stop.signal, leaveSoon };
}
