export type RefusalKind =
  "unauthenticated" | "forbidden" | "notFound" | "conflict" | "tooMany" | "unavailable";

/** A well-formed request that cannot be granted as things stand. It has changed nothing. */
export class Refusal extends Error {
  readonly kind: RefusalKind;
  readonly retryAfterMs: number | undefined;

  constructor(kind: RefusalKind, message: string, retryAfterMs?: number) {
    super(message);
    this.name = "Refusal";
    this.kind = kind;
    this.retryAfterMs = retryAfterMs;
  }
}
