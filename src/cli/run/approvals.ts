import { createInterface } from "node:readline/promises";
import pLimit from "p-limit";
import { InputError } from "../../formats/input-error.ts";
import { suggest } from "../../formats/suggestion.ts";
import { type Decision, originOf, type Run, type TaskRun } from "../../jobs/run/state.ts";
import { sleepUntil } from "../../time/waiting.ts";
import { say } from "../terminal.ts";

/** With no server, an approval is given by `--approve`, or by whoever sits at the terminal. */
export class Approvals {
  readonly #given: Set<string>;
  readonly #inTurn = pLimit(1);
  readonly warnings: string[];

  constructor({ tasks }: Run, given: string[] = []) {
    const gates = tasks.filter(({ approval }) => approval);
    const names = [...new Set([...gates.map(originOf), ...gates.map(({ name }) => name)])];
    const unknown = given.find((name) => !names.includes(name));
    if (unknown !== undefined)
      throw new InputError(`--approve: no task "${unknown}" has an approval; ${suggest(unknown, names)}`);
    this.#given = new Set(given);
    const open = gates.filter((task) => task.skipped === undefined && !this.#isGiven(task) && !canAsk());
    this.warnings = [...new Set(open.map(originOf))].map(
      (name) => `${name} needs an approval, and ${noTerminal(name)}`,
    );
  }

  async decide(task: TaskRun, until: number, signal: AbortSignal): Promise<Decision> {
    if (this.#isGiven(task)) return { verdict: "approved", at: Date.now(), by: "--approve" };
    if (!canAsk())
      return { verdict: "rejected", at: Date.now(), by: "ebbtide", comment: noTerminal(originOf(task)) };
    const verdict = await Promise.race([
      this.#inTurn(() => ask(task, signal)),
      sleepUntil(until, signal).then(() => "expired" as const),
    ]);
    return { verdict, at: Date.now(), by: "you" };
  }

  #isGiven(task: TaskRun): boolean {
    return this.#given.has(task.name) || this.#given.has(originOf(task));
  }
}

function canAsk(): boolean {
  return process.stdin.isTTY && process.stderr.isTTY;
}

function noTerminal(name: string): string {
  return `there is no terminal to ask on; pass --approve ${name}`;
}

async function ask({ name, approval }: TaskRun, signal: AbortSignal): Promise<"approved" | "rejected"> {
  signal.throwIfAborted();
  // Not as a terminal, so that Ctrl-C stays a signal.
  const lines = createInterface({ input: process.stdin, terminal: false, signal });
  say(`ebbtide: ${approval?.message ? `${approval.message}\nebbtide: ` : ""}approve ${name}? [y/N]`);
  try {
    for await (const line of lines) return /^y(es)?$/i.test(line.trim()) ? "approved" : "rejected";
    signal.throwIfAborted();
    return "rejected";
  } finally {
    lines.close();
  }
}
