import type { Writable } from "node:stream";
import type { LogKey } from "../../contracts/log.ts";
import type { LogBatch } from "../../contracts/log-entry.ts";
import { say } from "../terminal.ts";

const NEWLINE = 10;

/** Prints a log in place of storing it: the steps' output to one stream, and all else to stderr. */
export class LogPrinter {
  readonly #output: Writable & { isTTY?: boolean };
  readonly #stepNames: string[];
  #inMidLine = false;

  constructor(output: Writable, stepNames: string[]) {
    this.#output = output;
    this.#stepNames = stepNames;
  }

  async append(_key: LogKey, { entries }: LogBatch): Promise<void> {
    for (const entry of entries) {
      if (entry.type === "output") await this.write(entry.data);
      else if (entry.type === "stepEnd" || entry.type === "gap") await this.finish();
      if (entry.type === "warning") this.note(`warning: ${entry.message}`);
      if (entry.type === "gap") this.note(`gap in the log: ${entry.reason}`);
      if (entry.type === "stepStart" && this.#stepNames.length > 1) {
        this.note(`step ${entry.step + 1}/${this.#stepNames.length}: ${this.#stepNames[entry.step]}`);
      }
    }
  }

  async resume(): Promise<undefined> {
    return undefined;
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
