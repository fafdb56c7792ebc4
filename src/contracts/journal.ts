/** The server's own log, as opposed to that of a run. */
export type Journal = Record<"info" | "warn" | "error", (facts: object, message: string) => void>;

export const NO_JOURNAL: Journal = { info: () => undefined, warn: () => undefined, error: () => undefined };
