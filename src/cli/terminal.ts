export const EXIT_BAD_INPUT = 2;

export interface GlobalOptions {
  config?: string;
  json?: boolean;
}

// A reader that has gone, as after `| head`, is no crash. Whoever cares listens for it too.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => undefined);

/** Names and messages come from files and clusters, and must not steer the terminal. */
function printable(text: string): string {
  return text.replaceAll(/[^\P{Cc}\n\t]/gu, "\uFFFD");
}

/** Progress and errors. */
export function say(text: string): void {
  process.stderr.write(`${printable(text)}\n`);
}

export function print(text: string): void {
  process.stdout.write(`${printable(text)}\n`);
}

export function printJson(value: unknown): void {
  process.stdout.write(`${JSON.stringify(value, undefined, 2)}\n`);
}
