import { setTimeout } from "node:timers/promises";
import { Failure } from "./failure.js";

/** @param {AbortSignal} [signal] */
export const pause = (signal) => setTimeout(250, undefined, { signal });

/**
 * Repeats a call for as long as its failure may pass.
 * @template T
 * @param {() => Promise<T>} call
 * @param {AbortSignal} [signal]
 * @returns {Promise<T>}
 */
export async function rideOut(call, signal) {
  for (;;) {
    try {
      return await call();
    } catch (error) {
      if (!(error instanceof Failure) || error.kind === "rejected") throw error;
      await setTimeout(error.retryAfterMs ?? 1000, undefined, { signal });
    }
  }
}
