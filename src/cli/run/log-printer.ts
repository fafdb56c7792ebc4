import type { Writable } from "node:stream";
import { say } from "../terminal.ts";

const NEWLINE = 10;

/** Prints the steps' output to one stream, and notes to stderr. */
export class LogPrinter {
  readonly #output: Writable & { isTTY?: boolean };
  #inMidLine = false;

  constructor(output: Writable) {
    this.#output = output;
  }

  /** Keeps one step's last line apart from the next step's first. */
  async finish(): Promise<void> {
    if (this.#inMidLine) await this.write(Uint8Array.of(NEWLINE));
  }

  note(text: string): void {
    const sharesTheLine = this.#inMidLine && (this.#output.isTTY || this.#output === process.stderr);
    say(`${sharesTheLine ? "\n" : ""}ebbtide: ${text}`);
  }

  /** Waits for a slow reader, so that the log backs up at its source and not in memory. */
  async write(data: Uint8Array): Promise<void> {
    if (data.length === 0) return;
    this.#inMidLine = data.at(-1) !== NEWLINE;
    await new Promise((resolve) => this.#output.write(data, resolve));
  }
}
