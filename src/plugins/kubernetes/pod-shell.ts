import type { KubernetesClient } from "../../clients/kubernetes/client.ts";
import type { Execution, Exit } from "../../clients/kubernetes/exec.ts";
import { EnvironmentError } from "../../contracts/environment-error.ts";
import { CONTAINER } from "./names.ts";
import type { PodObserver, PodRef } from "./pod-observer.ts";

type Call = Pick<Execution, "command" | "input" | "signal">;

/** Runs commands in the job's own container, beside its script. */
export class PodShell {
  readonly #client: KubernetesClient;
  readonly #ref: PodRef;
  readonly #observer: PodObserver;

  constructor(client: KubernetesClient, ref: PodRef, observer: PodObserver) {
    this.#client = client;
    this.#ref = ref;
    this.#observer = observer;
  }

  /** Exec finds a Pod by its name alone, so this also makes sure that the name is still this attempt's. */
  async isRunning(signal?: AbortSignal): Promise<boolean> {
    return (await this.#observer.fetch(signal))?.job?.state?.running !== undefined;
  }

  async *stream(call: Call): AsyncGenerator<Buffer, Exit> {
    const { execInPod } = await import("../../clients/kubernetes/exec.ts");
    if (!(await this.isRunning(call.signal)))
      throw new EnvironmentError("rejected", "the attempt is not running");
    const { namespace, name } = this.#ref;
    return yield* execInPod(this.#client, { namespace, pod: name, container: CONTAINER, ...call });
  }

  async run(call: Call): Promise<Exit> {
    const output = this.stream(call);
    for (;;) {
      const next = await output.next();
      if (next.done) return next.value;
    }
  }
}
