import type { UsageSummary } from "../../contracts/metric.ts";
import { formatBytes } from "../../formats/quantity.ts";
import { readAmounts } from "../file/amounts.ts";
import type { Task } from "../file/job.ts";
import { hasExpression } from "../file/template.ts";

const ENOUGH_ATTEMPTS = 3;
const FAR = 3;
const HEADROOM = 1.5;
// Below these, nothing is gained by asking for less.
const LEAST_CORES = 0.1;
const MEMORY_STEP = 64 * 2 ** 20;

/** Says where a task's requests are far from what its attempts have used. */
export function usageHints(task: Task, { cores, peakMemoryBytes: memory }: UsageSummary): string[] {
  const { amounts } = readAmounts(task, (typed) => (hasExpression(typed) ? undefined : typed));
  const hints: string[] = [];
  if (amounts.cpu !== undefined && cores && cores.count >= ENOUGH_ATTEMPTS) {
    const fitting = Math.max(LEAST_CORES, Math.ceil(cores.p95 * HEADROOM * 10) / 10);
    if (amounts.cpu >= FAR * Math.max(cores.p95, LEAST_CORES) || cores.p50 > amounts.cpu * 2)
      hints.push(
        `it requests ${amounts.cpu} CPU, and 95% of attempts average at most ${cores.p95.toFixed(2)}; try cpu: ${fitting}`,
      );
  }
  if (amounts.memory !== undefined && memory && memory.count >= ENOUGH_ATTEMPTS) {
    const fitting = Math.max(1, Math.ceil((memory.max * HEADROOM) / MEMORY_STEP)) * MEMORY_STEP;
    if (amounts.memory >= FAR * Math.max(memory.max, MEMORY_STEP) || memory.max > amounts.memory * 0.9)
      hints.push(
        `it requests ${formatBytes(amounts.memory)} of memory, and its highest peak is ${formatBytes(memory.max)}; try memory: ${fitting / 2 ** 20}Mi`,
      );
  }
  return hints;
}
