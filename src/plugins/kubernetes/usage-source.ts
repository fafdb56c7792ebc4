import type { Finding } from "../../contracts/env-runner.ts";
import type { Usage } from "../../contracts/usage.ts";
import type { PodView } from "./pod-view.ts";

/** Where an environment's time series come from. A source that fails never fails an attempt. */
export interface UsageSource {
  trace(pod: { namespace: string; name: string }): UsageTrace;
  diagnose(namespace: string): Promise<Finding>;
  close?(): Promise<void>;
}

export interface UsageTrace {
  /** Called about every second while the attempt runs. */
  sampleIfDue?(): void;
  complete(totals: Usage, pod: PodView | undefined): Promise<Usage>;
}
