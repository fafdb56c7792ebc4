import { corePath, type KubernetesClient } from "../../clients/kubernetes/client.ts";
import { statusOf } from "../../clients/kubernetes/errors.ts";
import type { AttemptResult, AttemptState, Hold } from "../../contracts/attempt.ts";
import type { AttemptHandle, TransferOptions } from "../../contracts/env-runner.ts";
import { EnvironmentError, failureOf } from "../../contracts/environment-error.ts";
import type { LogBatch } from "../../contracts/log-entry.ts";
import type { Usage } from "../../contracts/usage.ts";
import { decodeLog } from "../script/decode-log.ts";
import { checkTransfer, packCommand, unpackCommand } from "../script/transfer.ts";
import { KEYS } from "../../contracts/pod-keys.ts";
import { PodLog } from "./log/pod-log.ts";
import type { LogPosition } from "./log/stamped-lines.ts";
import { CONTAINER, GATE, serviceContainer } from "./names.ts";
import { PodObserver, type PodRef, type PodSurroundings } from "./pod-observer.ts";
import { PodShell } from "./pod-shell.ts";
import { reportOf } from "./pod-verdict.ts";
import { OWN_DIRECTORY, WORKSPACE } from "./settings.ts";
import type { UsageSource, UsageTrace } from "./usage-source.ts";

export class PodHandle implements AttemptHandle {
  readonly ref: PodRef;
  readonly #client: KubernetesClient;
  readonly #observer: PodObserver;
  readonly #shell: PodShell;
  readonly #rotationMs: number;
  readonly #trace: UsageTrace | undefined;

  constructor(ref: PodRef, surroundings: PodSurroundings, usage: UsageSource | undefined) {
    this.ref = ref;
    this.#client = surroundings.client;
    this.#rotationMs = surroundings.options.logMonitorInterval;
    this.#observer = new PodObserver(ref, surroundings);
    this.#shell = new PodShell(this.#client, ref, this.#observer);
    this.#trace = usage?.trace(ref);
  }

  async start(): Promise<void> {
    await this.#change("PATCH", {
      metadata: { uid: this.ref.uid },
      spec: { schedulingGates: [{ $patch: "delete", name: GATE }] },
    });
  }

  async state(): Promise<AttemptState> {
    return await this.#observer.look();
  }

  async wait({ signal, onChange }: Parameters<AttemptHandle["wait"]>[0] = {}): Promise<AttemptResult> {
    let told = "";
    for await (const state of this.#observer.states(signal)) {
      if (state.phase === "ended") return state.result;
      if (told !== JSON.stringify(state)) onChange?.(state);
      told = JSON.stringify(state);
      if (state.phase === "running") this.#trace?.sampleIfDue?.();
    }
    throw new Error("the Pod's states ran out before its end");
  }

  logs({ cursor, service, signal }: Parameters<AttemptHandle["logs"]>[0] = {}): AsyncIterable<LogBatch> {
    const { namespace, name, token, scripted } = this.ref;
    const log = new PodLog(this.#client, this.#observer, {
      path: corePath(namespace, "pods", name, "log"),
      container: service === undefined ? CONTAINER : serviceContainer(service),
      hasEndMark: scripted && service === undefined,
      outlivesAttempt: service !== undefined,
      rotationMs: this.#rotationMs,
    });
    return decodeLog<LogPosition>(
      (from) => log.read(from, signal),
      log.hasEndMark ? token : undefined,
      cursor,
    );
  }

  async metrics(): Promise<Usage> {
    await this.#observer.look();
    const totals = reportOf(this.#observer.pod)?.usage ?? {};
    return (await this.#trace?.complete(totals, this.#observer.pod)) ?? totals;
  }

  async release(hold: Hold): Promise<void> {
    if (!(await this.#shell.isRunning())) return;
    try {
      const command = ["/bin/sh", "-c", `: >${OWN_DIRECTORY}/release-${hold}`];
      const { exitCode, stderr } = await this.#shell.run({ command });
      if (exitCode !== 0)
        throw new EnvironmentError("rejected", `the hold could not be ended: ${stderr.trim()}`);
    } catch (error) {
      // The release may end the container before the command can say that it worked.
      if (statusOf(error) === 403 || !(await this.#endsSoon())) throw error;
    }
  }

  async putFiles(
    input: AsyncIterable<Uint8Array>,
    { directory, signal }: TransferOptions = {},
  ): Promise<void> {
    const command = unpackCommand(WORKSPACE, directory);
    checkTransfer(await this.#shell.run({ command, input, signal }), "the image");
  }

  async *getFiles(paths: string[], { directory, signal }: TransferOptions = {}): AsyncGenerator<Uint8Array> {
    const command = packCommand(WORKSPACE, paths, directory);
    checkTransfer(yield* this.#shell.stream({ command, signal }), "the image");
  }

  async stop(): Promise<void> {
    const pod = await this.#observer.fetch();
    if (!pod || pod.job?.state?.terminated) return;
    this.#observer.stopRequested = true;
    if (!pod.job?.state?.running) return await this.#delete(undefined);
    try {
      // Unlike a deletion, a passed deadline leaves the log and the exit status to be read.
      const metadata = { uid: this.ref.uid, annotations: { [KEYS.stopped]: "true" } };
      await this.#change("PATCH", { metadata, spec: { activeDeadlineSeconds: 1 } });
    } catch (error) {
      if (failureOf(error).kind !== "rejected" && statusOf(error) !== 403) throw error;
      await this.#delete(undefined);
    }
  }

  async destroy(): Promise<void> {
    // A forced deletion does not wait for a node that may never answer. The kubelet still kills what it finds.
    await this.#delete(this.#observer.ended ? 0 : 1);
  }

  async #endsSoon(): Promise<boolean> {
    return await this.wait({ signal: AbortSignal.timeout(5000) }).then(
      () => true,
      () => false,
    );
  }

  async #delete(gracePeriodSeconds: number | undefined): Promise<void> {
    await this.#change("DELETE", { preconditions: { uid: this.ref.uid }, gracePeriodSeconds });
  }

  /** Does nothing where the Pod is gone, or its name now belongs to another. */
  async #change(method: "PATCH" | "DELETE", body: object): Promise<void> {
    try {
      await this.#client.request(method, corePath(this.ref.namespace, "pods", this.ref.name), { body });
    } catch (error) {
      const mayBeGone = [404, 409, 422].includes(statusOf(error) ?? 0);
      if (!mayBeGone || (await this.#observer.fetch())) throw error;
    }
  }
}
