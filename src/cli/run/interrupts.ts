import type { Writable } from "node:stream";
import { errorCode } from "../../formats/thrown.ts";

const SIGNALS = { SIGINT: "interrupted", SIGTERM: "terminated", SIGHUP: "the terminal was closed" };
// npm and other launchers pass on a signal that the terminal has already sent to everyone.
const ECHO_MS = 1000;

/** The first signal, or the loss of the output's reader, cancels. A later signal gives up waiting for that. */
export function watchInterrupts(
  output: Writable,
  cancel: (reason: string) => void,
): { abandoned: AbortSignal; writeFailure(): Error | undefined; stop(): void } {
  const abandon = new AbortController();
  let firstAt: number | undefined;
  let failure: Error | undefined;
  const onClosed = (error: Error): void => {
    if (!["EPIPE", "ECONNRESET", "EIO"].includes(errorCode(error) ?? "")) failure ??= error;
    cancel("the output could not be written");
  };
  const listeners = Object.entries(SIGNALS).map(([signal, reason]) => {
    const listener = (): void => {
      firstAt ??= Date.now();
      if (signal !== "SIGHUP" && Date.now() - firstAt > ECHO_MS) abandon.abort();
      else cancel(reason);
    };
    process.on(signal, listener);
    return { signal, listener };
  });
  output.on("error", onClosed);
  return {
    abandoned: abandon.signal,
    writeFailure: () => failure,
    stop: () => {
      for (const { signal, listener } of listeners) process.off(signal, listener);
      output.off("error", onClosed);
    },
  };
}
