import { type Engine, unlessRefused } from "../../clients/docker/engine.ts";
import { execInContainer, runInContainer } from "../../clients/docker/exec.ts";
import type { AttemptResult, AttemptState, Hold } from "../../contracts/attempt.ts";
import type { AttemptHandle, TransferOptions } from "../../contracts/env-runner.ts";
import { EnvironmentError, failureOf } from "../../contracts/environment-error.ts";
import type { LogBatch } from "../../contracts/log-entry.ts";
import type { Usage } from "../../contracts/usage.ts";
import { errorText } from "../../formats/thrown.ts";
import { Backoff } from "../../time/waiting.ts";
import { decodeLog } from "../script/decode-log.ts";
import { checkTransfer, packCommand, unpackCommand } from "../script/transfer.ts";
import { type LogPosition, readContainerLog } from "./container-log.ts";
import { fileOf } from "./container-spec.ts";
import { upload } from "./files.ts";
import { Life, planOf } from "./life.ts";
import {
  type Container,
  type DockerRef,
  LABELS,
  OWN_DIRECTORY,
  phaseOf,
  removeObjects,
  WORKSPACE,
} from "./objects.ts";
import { Sampler } from "./sampler.ts";

export class DockerHandle implements AttemptHandle {
  readonly ref: DockerRef;
  readonly #engine: Engine;
  readonly #labels: Record<string, string>;
  readonly #life: Life;
  readonly #sampler: Sampler;

  constructor(engine: Engine, ref: DockerRef, installation: string) {
    this.ref = ref;
    this.#engine = engine;
    this.#labels = { [LABELS.installation]: installation, [LABELS.token]: ref.token };
    this.#life = new Life(engine, this.#labels);
    this.#sampler = new Sampler(engine);
  }

  start(): Promise<void> {
    return this.#life.start();
  }

  state(): Promise<AttemptState> {
    return this.#life.look();
  }

  async wait({ signal, onChange }: Parameters<AttemptHandle["wait"]>[0] = {}): Promise<AttemptResult> {
    const over = new AbortController();
    const pauses = new Backoff(100, 1000);
    let state: AttemptState = { phase: "waiting", reason: "" };
    let [told, exit]: [string?, Promise<unknown>?] = [];
    try {
      for (;;) {
        signal?.throwIfAborted();
        let nextAt = Date.now() + pauses.next();
        try {
          state = await this.#life.look();
          if (state.phase === "ended") return state.result;
          const id = state.phase === "running" ? await this.#life.idOf() : undefined;
          if (id !== undefined) {
            exit ??= this.#ringAtExit(id, over.signal).then(() => (exit = undefined));
            const { overdueAt } = this.#life;
            nextAt = Math.min(
              this.#sampler.sampleIfDue(id, over.signal),
              overdueAt > Date.now() ? overdueAt : Infinity,
            );
          }
        } catch (error) {
          if (failureOf(error).kind === "rejected") throw error;
          state = { phase: state.phase === "running" ? "running" : "waiting", reason: errorText(error) };
        }
        if (told !== JSON.stringify(state)) onChange?.(state);
        told = JSON.stringify(state);
        await this.#life.changed.wait(signal, nextAt - Date.now());
      }
    } finally {
      over.abort();
    }
  }

  async *logs({
    cursor,
    service,
    signal,
  }: Parameters<AttemptHandle["logs"]>[0] = {}): AsyncGenerator<LogBatch> {
    const container = await this.#whenStarted(service === undefined ? "work" : `service ${service}`, signal);
    if (!container) return;
    const token = service === undefined && planOf(container).scripted ? this.ref.token : undefined;
    yield* decodeLog<LogPosition>(
      (from) => readContainerLog(this.#engine, container.Id, from, signal),
      token,
      cursor,
    );
  }

  async metrics(): Promise<Usage> {
    await this.#life.look();
    return this.#sampler.complete(this.#life.report?.usage ?? {});
  }

  async release(hold: Hold): Promise<void> {
    const id = await this.#life.idOf();
    if (id !== undefined)
      await unlessRefused([404], upload(this.#engine, id, [fileOf(`${OWN_DIRECTORY}/release-${hold}`, "")]));
  }

  async putFiles(
    input: AsyncIterable<Uint8Array>,
    { directory, signal }: TransferOptions = {},
  ): Promise<void> {
    const execution = {
      container: await this.#running(),
      command: unpackCommand(WORKSPACE, directory),
      input,
      signal,
    };
    checkTransfer(await runInContainer(this.#engine, execution), "the image");
  }

  async *getFiles(paths: string[], { directory, signal }: TransferOptions = {}): AsyncGenerator<Uint8Array> {
    const execution = {
      container: await this.#running(),
      command: packCommand(WORKSPACE, paths, directory),
      signal,
    };
    checkTransfer(yield* execInContainer(this.#engine, execution), "the image");
  }

  stop(): Promise<void> {
    return this.#life.stop();
  }

  async destroy(): Promise<void> {
    await removeObjects(this.#engine, this.#labels);
  }

  async #running(): Promise<string> {
    const work = await this.#life.find();
    if (work && phaseOf(work) === "running") return work.Id;
    throw new EnvironmentError("rejected", "the attempt is not running");
  }

  /** After a failure it stays silent, and the next look finds out more. */
  async #ringAtExit(container: string, signal: AbortSignal): Promise<void> {
    await this.#engine.ask("POST", `/containers/${container}/wait`, { signal, waits: true }).then(
      () => this.#life.changed.ring(),
      () => undefined,
    );
  }

  /** `undefined` if the attempt ends without it. */
  async #whenStarted(role: string, signal: AbortSignal | undefined): Promise<Container | undefined> {
    for (const pauses = new Backoff(100, 1000); ; await this.#life.changed.wait(signal, pauses.next())) {
      try {
        const early = await this.#life.find(role);
        if (early && phaseOf(early) !== "new") return early;
        const { phase } = await this.#life.look();
        const container = await this.#life.find(role);
        if (container && phaseOf(container) !== "new") return container;
        if (!container || phase === "ended") return undefined;
      } catch (error) {
        if (failureOf(error).kind === "rejected") throw error;
      }
    }
  }
}
