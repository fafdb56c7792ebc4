/** @import { FailureKind } from "ebbtide/plugin" */

/** The core reads only `kind` and `retryAfterMs`, so the package needs nothing of Ebbtide at run time. */
export class Failure extends Error {
  /**
   * @param {FailureKind} kind
   * @param {string} message
   * @param {{ status?: number, retryAfterMs?: number, cause?: unknown }} [details]
   */
  constructor(kind, message, { status, retryAfterMs, cause } = {}) {
    super(message, { cause });
    this.kind = kind;
    /** Absent where Nomad did not answer. */
    this.status = status;
    this.retryAfterMs = retryAfterMs;
  }
}

/**
 * For a `catch`: one HTTP status becomes `undefined`.
 * @param {number} status
 * @returns {(error: unknown) => undefined}
 */
export function ignoring(status) {
  return (error) => {
    if (!(error instanceof Failure && error.status === status)) throw error;
  };
}
