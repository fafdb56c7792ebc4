import type { Usage, UsageSample } from "../../contracts/usage.ts";

export const MOST_SAMPLES = 1000;

/** Samples of an attempt of any length, in bounded memory: when it is full, it keeps every other one. */
export class SampleSeries {
  #samples: UsageSample[] = [];
  #offered = 0;
  #stride = 1;
  #peakBytes: number | undefined;

  add(sample: UsageSample, peakBytes = sample.memoryBytes): void {
    if (peakBytes !== undefined) this.#peakBytes = Math.max(this.#peakBytes ?? 0, peakBytes);
    if (this.#offered++ % this.#stride !== 0) return;
    this.#samples.push(sample);
    if (this.#samples.length <= MOST_SAMPLES) return;
    this.#samples = this.#samples.filter((_, index) => index % 2 === 0);
    this.#stride *= 2;
  }

  /** Adds the series to exact totals. The samples' peak stands in only where there is no exact one. */
  complete(totals: Usage, source: string): Usage {
    if (this.#samples.length === 0) return totals;
    const sampled = totals.peakMemoryBytes === undefined && this.#peakBytes !== undefined;
    return {
      ...totals,
      ...(sampled && { peakMemoryBytes: this.#peakBytes, peakIsSampled: true }),
      series: { source, samples: [...this.#samples] },
    };
  }
}
