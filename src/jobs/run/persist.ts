import { failureOf } from "../../contracts/environment-error.ts";
import { errorText } from "../../formats/thrown.ts";
import { Backoff, sleep } from "../../time/waiting.ts";

export function retryPauses(): Backoff {
  return new Backoff(200, 5000);
}

/** Repeats a call to an environment until it works or is rejected. `onTrouble` hears of each new cause once. */
export async function persist<T>(
  call: () => Promise<T>,
  signal: AbortSignal,
  { onTrouble, giveUpAt }: { onTrouble: (text: string) => void; giveUpAt: number },
): Promise<T> {
  const pauses = retryPauses();
  for (let told = ""; ; ) {
    signal.throwIfAborted();
    try {
      return await call();
    } catch (error) {
      const { kind, retryAfterMs } = failureOf(error);
      if (kind === "rejected" || Date.now() >= giveUpAt) throw error;
      if (told !== errorText(error)) onTrouble((told = errorText(error)));
      await sleep(Math.max(retryAfterMs, pauses.next()), signal);
    }
  }
}
