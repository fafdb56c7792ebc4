/** What an attempt used. A figure that is absent is unknown, which is not zero. */
export interface Usage {
  cpuSeconds?: number;
  peakMemoryBytes?: number;
  /** The peak is the highest of some samples, so the true one may be higher. */
  peakIsSampled?: boolean;
  series?: UsageSeries;
  /** Why a source that is configured gave nothing. */
  problem?: string;
}

export interface UsageSeries {
  source: string;
  /** In order of time. */
  samples: UsageSample[];
}

export interface UsageSample {
  /** Epoch milliseconds. */
  at: number;
  cores?: number;
  memoryBytes?: number;
}
