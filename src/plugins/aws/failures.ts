import { EnvironmentError, type FailureKind } from "../../contracts/environment-error.ts";
import { errorText } from "../../formats/thrown.ts";

const BUSY = /Throttl|RequestLimitExceeded|TooManyRequests|ResourceContention|ScalingActivityInProgress/;
const DENIED = /^(AccessDenied|UnauthorizedOperation)/;
const BUSY_PAUSE_MS = 5000;

/** The credentials are good, but lack a right. */
export class Denied extends EnvironmentError {
  readonly right: string;

  constructor(right: string, cause: unknown) {
    super("rejected", `${right} is denied: ${errorText(cause)}`, { cause });
    this.right = right;
  }
}

/** Sorts what the SDK threw by what the caller should do next. `right` is the call's name in IAM. */
export function failureOfCall(right: string, cause: unknown): EnvironmentError {
  const { name = "", $metadata }: { name?: string; $metadata?: { httpStatusCode?: number } } = Object(cause);
  const status = $metadata?.httpStatusCode;
  const text = errorText(cause).split("\n", 1).join("");
  const failure = (kind: FailureKind, message: string, retryAfterMs?: number): EnvironmentError =>
    new EnvironmentError(kind, `${right}: ${message}`, { cause, retryAfterMs });

  if (DENIED.test(name)) return new Denied(right, cause);
  if (BUSY.test(name) || status === 429) return failure("busy", `${name}: ${text}`, BUSY_PAUSE_MS);
  if (text === "Region is missing")
    return failure("rejected", "no region is set; set AWS_REGION or `region`");
  if (name === "CredentialsProviderError") return failure("rejected", `no credentials: ${text}`);
  if (status !== undefined && status >= 400 && status < 500) return failure("rejected", `${name}: ${text}`);
  return failure("unreachable", text);
}
