import { type ChildProcess, spawn } from "node:child_process";
import { EnvironmentError } from "../../contracts/environment-error.ts";
import { formatDuration } from "../../formats/duration.ts";
import type { Options } from "./options.ts";

const MOST_OUTPUT = 8 * 2 ** 20;
const STDERR_KEPT = 2000;
// EX_TEMPFAIL of sysexits.h.
const TRY_LATER = 75;
// A daemon that the program left behind may hold its output open for ever.
const LINGER_MS = 1000;

type Action = "list" | "start" | "stop";

/** Runs the user's programs: with no shell, within a time limit, and with values as variables only. */
export class Programs {
  readonly #options: Options;
  readonly #directory: string;
  readonly #running = new Set<(reason: string) => void>();
  #isClosed = false;

  constructor(options: Options, directory: string) {
    this.#options = options;
    this.#directory = directory;
  }

  /** Gives the standard output of `list`. `what` names the call in a failure. */
  run(action: Action, what: string, variables: Record<string, string>): Promise<Buffer> {
    if (this.#isClosed) return Promise.reject(new EnvironmentError("busy", `${what} was not run: closing`));
    const { timeout, env, [action]: argv } = this.#options;
    const [program = "", ...args] = argv;
    // Ebbtide's own variables hold its keys.
    const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("EBBTIDE_"));
    return new Promise((resolve, reject) => {
      const child = spawn(program, args, {
        cwd: this.#directory,
        env: { ...Object.fromEntries(inherited), ...env, ...variables, EBBTIDE_ACTION: action },
        stdio: ["ignore", action === "list" ? "pipe" : "ignore", "pipe"],
        // A process group of its own, so that its children can be ended with it.
        detached: true,
      });
      const output: Buffer[] = [];
      let [size, stderr] = [0, ""];

      const finish = (kind?: EnvironmentError["kind"], problem?: string): void => {
        clearTimeout(timer);
        this.#running.delete(cutOff);
        child.stdout?.destroy();
        child.stderr?.destroy();
        const said = stderr.trim() && `: ${stderr.trim()}`;
        if (kind) reject(new EnvironmentError(kind, `${what} ${problem}${said}`));
        else resolve(Buffer.concat(output));
      };
      const cutOff = (reason: string, kind: EnvironmentError["kind"] = "unreachable"): void => {
        if (child.exitCode === null && child.signalCode === null) killTree(child);
        finish(kind, reason);
      };
      const ended = (code: number | null, signal: string | null): void => {
        if (code === 0) finish();
        else if (code === null) finish("unreachable", `was ended by ${signal}`);
        else finish(code === TRY_LATER ? "busy" : "rejected", `exited with code ${code}`);
      };
      let timer = setTimeout(cutOff, timeout, `did not end within ${formatDuration(timeout)}`);
      this.#running.add(cutOff);

      child.stdout?.on("data", (chunk: Buffer) => {
        size += chunk.length;
        if (size > MOST_OUTPUT) cutOff("printed more than 8 MiB", "rejected");
        else output.push(chunk);
      });
      child.stderr?.setEncoding("utf8").on("data", (text: string) => {
        stderr = (stderr + text).slice(-STDERR_KEPT);
      });
      child.on("error", (error) => finish("rejected", `could not be run: ${error.message}`));
      child.on("exit", (code, signal) => {
        clearTimeout(timer);
        // After one more turn of the loop, in which the output that is still in the pipe is read.
        timer = setTimeout(() => setImmediate(ended, code, signal), LINGER_MS);
      });
      child.on("close", ended);
    });
  }

  close(): void {
    this.#isClosed = true;
    for (const cutOff of this.#running) cutOff("was ended because Ebbtide is stopping");
  }
}

function killTree(child: ChildProcess): void {
  try {
    if (child.pid !== undefined) process.kill(-child.pid, "SIGKILL");
  } catch {
    // Windows has no process groups.
    child.kill("SIGKILL");
  }
}
