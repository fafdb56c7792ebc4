import { spawn } from "node:child_process";
import { once } from "node:events";
import { open, rm } from "node:fs/promises";
import { hostname } from "node:os";
import type { AttemptResult, AttemptState, Hold } from "../../contracts/attempt.ts";
import type { AttemptHandle, TransferOptions } from "../../contracts/env-runner.ts";
import { EnvironmentError } from "../../contracts/environment-error.ts";
import type { LogBatch } from "../../contracts/log-entry.ts";
import type { Usage } from "../../contracts/usage.ts";
import { errorCode, unless } from "../../formats/thrown.ts";
import { Backoff, Bell, sleep } from "../../time/waiting.ts";
import { decodeLog, type RawPiece } from "../script/decode-log.ts";
import { buildSweep } from "../script/program.ts";
import { parseReport, type Report, resultOfReport } from "../script/report.ts";
import { packCommand, unpackCommand } from "../script/transfer.ts";
import { AttemptFolder } from "./attempt-folder.ts";
import { ProcessSampler } from "./process-sampler.ts";
import { transfer } from "./transfer.ts";

const READ_BYTES = 256 * 1024;
// The script's last words reach the file through another process, a moment after it has ended.
const RELAY_PATIENCE_MS = 2000;
const START_PATIENCE_MS = 30_000;

export type LocalRef = { id: string; directory: string; token: string };

export interface Launch {
  command: string[];
  env: Record<string, string | undefined>;
}

export class LocalHandle implements AttemptHandle {
  readonly ref: LocalRef;
  readonly #folder: AttemptFolder;
  readonly #sampler = new ProcessSampler();
  readonly #exit = new Bell();

  constructor(ref: LocalRef) {
    this.ref = ref;
    this.#folder = new AttemptFolder(ref.directory);
  }

  async start(): Promise<void> {
    const stored = await this.#folder.read("launch.json");
    if (stored === undefined) return;
    const { command, env } = JSON.parse(stored) as Launch;
    const [file = "", ...args] = command;
    const child = spawn(file, args, { cwd: this.#folder.workspace, env, detached: true, stdio: "ignore" });
    child.on("exit", () => this.#exit.ring()).unref();
    await once(child, "spawn");
    await this.#awaitPid(() => (child.exitCode ?? 0) !== 0);
    // It holds the secrets.
    await rm(this.#folder.path("launch.json"), { force: true });
  }

  async state(): Promise<AttemptState> {
    // In this order: a script that is found dead has already written all that it ever will.
    const started = (await this.#folder.pid()) !== undefined;
    const alive = started && (await this.#folder.scriptIsAlive());
    const report = await this.#report();
    const stopped = this.#folder.has("stopped");
    const ended = (result: AttemptResult): AttemptState => ({
      phase: "ended",
      result: { ...result, node: hostname() },
    });
    const lost = (message: string): AttemptState =>
      ended({ outcome: { type: "lost", neverStarted: false }, message });

    if (report) return ended({ ...resultOfReport(report, stopped), ranMs: await this.#folder.ranMs() });
    if (alive) return { phase: "running" };
    if (!this.#folder.has("ref.json")) return lost("its scratch directory is gone");
    if (started) return lost("its process was killed, or the machine was restarted");
    if (await this.#neverStarts()) return ended({ outcome: { type: "stopped" } });
    return { phase: "waiting", reason: "starting its process" };
  }

  async wait({ signal, onChange }: Parameters<AttemptHandle["wait"]>[0] = {}): Promise<AttemptResult> {
    const pauses = new Backoff(10, 250);
    for (let last: string | undefined; ; await this.#exit.wait(signal, pauses.next())) {
      const state = await this.state();
      if (state.phase === "ended") return state.result;
      if (state.phase !== last) onChange?.(state);
      last = state.phase;
      if (state.phase === "running") await this.#sampler.sampleIfDue(await this.#folder.pid());
    }
  }

  logs({ cursor, service, signal }: Parameters<AttemptHandle["logs"]>[0] = {}): AsyncIterable<LogBatch> {
    if (service !== undefined) throw new EnvironmentError("rejected", "local cannot run services");
    return decodeLog<number>((offset = 0) => this.#follow(offset, signal), this.ref.token, cursor);
  }

  async metrics(): Promise<Usage> {
    return this.#sampler.complete((await this.#report())?.usage ?? {});
  }

  async release(hold: Hold): Promise<void> {
    await this.#folder.create(`release-${hold}`);
  }

  async putFiles(
    input: AsyncIterable<Uint8Array>,
    { directory, signal }: TransferOptions = {},
  ): Promise<void> {
    const command = unpackCommand(this.#folder.workspace, directory);
    for await (const _output of transfer(this.#folder, { command, input, signal }));
  }

  getFiles(paths: string[], { directory, signal }: TransferOptions = {}): AsyncIterable<Uint8Array> {
    return transfer(this.#folder, { command: packCommand(this.#folder.workspace, paths, directory), signal });
  }

  async stop(): Promise<void> {
    await this.#folder.create("stopped");
    // Taking the script's claim keeps it from ever starting.
    await this.#folder.create("claimed", "stop");
    const pid = await this.#awaitPid();
    if (pid === undefined || !(await this.#folder.scriptIsAlive())) return;
    try {
      process.kill(pid, "SIGTERM");
    } catch (error) {
      if (errorCode(error) !== "ESRCH") throw error;
    }
  }

  async destroy(): Promise<void> {
    await this.#folder.create("claimed", "stop");
    const pid = await this.#awaitPid().catch(() => undefined);
    // A script that reported has killed its leftovers itself.
    if (pid !== undefined && !(await this.#report())) {
      const [file = "", ...args] = buildSweep(
        this.#folder,
        (await this.#folder.scriptIsAlive()) ? pid : undefined,
      );
      await once(
        spawn(file, args, { env: { PATH: process.env.PATH }, detached: true, stdio: "ignore" }),
        "exit",
      );
    }
    await this.#folder.remove();
  }

  async #report(): Promise<Report | undefined> {
    return parseReport(await this.#folder.read("report"), this.ref.token);
  }

  async #neverStarts(): Promise<boolean> {
    return (await this.#folder.read("claimed")) === "stop" || !this.#folder.has("ref.json");
  }

  async #awaitPid(hasFailed = (): boolean => false): Promise<number | undefined> {
    const pauses = new Backoff(4, 100);
    for (const end = Date.now() + START_PATIENCE_MS; Date.now() < end; await sleep(pauses.next())) {
      // Asked first: a script that ran and failed has left its pid by then.
      const failed = hasFailed();
      const pid = await this.#folder.pid();
      if (pid !== undefined || (await this.#neverStarts())) return pid;
      if (failed)
        throw new EnvironmentError(
          "rejected",
          "its shell failed at once; the disk may be full, or `env` sets one of the shell's own variables",
        );
    }
    throw new EnvironmentError(
      "rejected",
      `its process did not start; is there room in ${this.ref.directory}?`,
    );
  }

  async *#follow(start: number, signal: AbortSignal | undefined): AsyncGenerator<RawPiece<number>> {
    const file = await unless(["ENOENT"], open(this.#folder.path("output")));
    if (!file) {
      yield { gap: "the log is gone with the scratch directory", position: start };
      return;
    }
    try {
      const pauses = new Backoff(5, 100);
      let position = start;
      let quietUntil: number | undefined;
      let buffer = Buffer.allocUnsafe(READ_BYTES);
      for (;;) {
        signal?.throwIfAborted();
        const { bytesRead } = await file.read(buffer, 0, buffer.length, position);
        if (bytesRead > 0) {
          position += bytesRead;
          yield { data: buffer.subarray(0, bytesRead), position };
          buffer = bytesRead < buffer.length ? buffer.subarray(bytesRead) : Buffer.allocUnsafe(READ_BYTES);
          pauses.reset();
          continue;
        }
        if (quietUntil !== undefined && Date.now() >= quietUntil) return;
        if (quietUntil === undefined && (await this.state()).phase === "ended") {
          quietUntil = Date.now() + (this.#folder.has("pid") ? RELAY_PATIENCE_MS : 0);
        }
        await this.#exit.wait(signal, pauses.next());
      }
    } finally {
      await file.close();
    }
  }
}
