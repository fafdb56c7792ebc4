import { remember } from "../../formats/maps.ts";
import { type Span, Trace } from "../trace.ts";

/** Samplers refresh every 10 to 60 s, so a Pod's first and last moments have no sample of their own. */
const MARGIN_MS = 60_000;

/** A mean over its span. `of` is a node's name, or a Pod's `namespace/name`. */
export interface Sample extends Span {
  of: string;
  cores?: number;
  memoryBytes?: number;
}

export interface UsageSource {
  readonly name: string;
  /** `nodes` are those that are Ready. It throws only where it has nothing at all. */
  sample(nodes: string[], signal: AbortSignal): Promise<Sample[]>;
}

/** What nodes and Pods have used lately. */
export class Usage {
  readonly #traces = new Map<string, { cores: Trace; memoryBytes: Trace }>();

  add(samples: Iterable<Sample>): void {
    for (const sample of samples) {
      const traces = remember(this.#traces, sample.of, () => ({
        cores: new Trace(),
        memoryBytes: new Trace(),
      }));
      if (sample.cores !== undefined) traces.cores.add(sample, sample.cores);
      if (sample.memoryBytes !== undefined) traces.memoryBytes.add(sample, sample.memoryBytes);
    }
  }

  mean(of: string, what: "cores" | "memoryBytes", span: Span): number | undefined {
    return this.#traces.get(of)?.[what].around(span, MARGIN_MS);
  }

  forget(before: number): void {
    for (const [of, { cores, memoryBytes }] of this.#traces) {
      for (const trace of [cores, memoryBytes]) trace.forget(before - MARGIN_MS);
      if (cores.isEmpty && memoryBytes.isEmpty) this.#traces.delete(of);
    }
  }
}
