/**
 * - `busy`: there is no room now, as with a full quota or throttling. The core waits and tries again.
 * - `unreachable`: no answer came, so the call may have taken effect. The core tries again.
 * - `rejected`: trying again cannot help, and the call left nothing behind.
 */
export type FailureKind = "busy" | "unreachable" | "rejected";

/** The core reads only `kind` and `retryAfterMs`, so a plugin may put them on an error of its own instead. */
export class EnvironmentError extends Error {
  readonly kind: FailureKind;
  readonly retryAfterMs: number | undefined;

  constructor(kind: FailureKind, message: string, options: { retryAfterMs?: number; cause?: unknown } = {}) {
    super(message, { cause: options.cause });
    this.name = "EnvironmentError";
    this.kind = kind;
    this.retryAfterMs = options.retryAfterMs;
  }
}

/** Anything that does not say otherwise counts as rejected. */
export function failureOf(error: unknown): { kind: FailureKind; retryAfterMs: number } {
  const { kind, retryAfterMs }: { kind?: unknown; retryAfterMs?: unknown } = Object(error);
  return {
    kind: kind === "busy" || kind === "unreachable" ? kind : "rejected",
    retryAfterMs: typeof retryAfterMs === "number" ? retryAfterMs : 0,
  };
}
