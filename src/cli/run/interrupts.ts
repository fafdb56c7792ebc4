import type { Writable } from "node:stream";

const SIGNALS = { SIGINT: "interrupted", SIGTERM: "terminated", SIGHUP: "the terminal was closed" };
// npm and other launchers pass on a signal that the terminal has already sent to everyone.
const ECHO_MS = 1000;

/** The first signal, or the loss of the output's reader, cancels. A later Ctrl-C gives up waiting for that. */
export function watchInterrupts(
  output: Writable,
  cancel: (reason: string) => void,
): { abandoned: AbortSignal; stop(): void } {
  const abandon = new AbortController();
  let firstAt: number | undefined;
  const onClosed = (): void => cancel("the output could not be written");
  const listeners = Object.entries(SIGNALS).map(([signal, reason]) => {
    const listener = (): void => {
      firstAt ??= Date.now();
      if (signal === "SIGINT" && Date.now() - firstAt > ECHO_MS) abandon.abort();
      else cancel(reason);
    };
    process.on(signal, listener);
    return { signal, listener };
  });
  output.on("error", onClosed);
  return {
    abandoned: abandon.signal,
    stop: () => {
      for (const { signal, listener } of listeners) process.off(signal, listener);
      output.off("error", onClosed);
    },
  };
}
