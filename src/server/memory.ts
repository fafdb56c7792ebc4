import { Session } from "node:inspector/promises";
import { PerformanceObserver } from "node:perf_hooks";
import { getHeapStatistics, setFlagsFromString } from "node:v8";

const QUIET_SHARE = 0.1;
const WORTH_BYTES = 16 * 2 ** 20;
const LEAST_GROWTH = 0.4;
// Buffers count as growth too. With less room, a stream of them sets off a full collection ten times a second.
const LEAST_ROOM_BYTES = 40 * 2 ** 20;

/** On a machine with much memory, V8 lets the heap grow to four times what is in use before it collects. */
export function collectSooner(): void {
  // A dead buffer is freed only with the young objects, and the allocator does not give back what they once took.
  setFlagsFromString("--minor-gc-task-trigger=25");
  let percent = 0;
  const adjust = (): void => {
    const growth = Math.max(LEAST_GROWTH, LEAST_ROOM_BYTES / getHeapStatistics().used_heap_size);
    const wanted = Math.ceil(growth * 10) * 10;
    if (wanted !== percent) setFlagsFromString(`--heap-growing-percent=${(percent = wanted)}`);
  };
  adjust();
  new PerformanceObserver(adjust).observe({ type: "gc" });
}

/** Gives memory back after a busy spell. V8 would keep it, since an idle server makes too little garbage to collect. */
export class IdleMemory {
  #use = performance.eventLoopUtilization();
  #settled = process.memoryUsage.rss();

  async pass(): Promise<void> {
    const { utilization } = performance.eventLoopUtilization(this.#use);
    this.#use = performance.eventLoopUtilization();
    if (utilization > QUIET_SHARE || process.memoryUsage.rss() < this.#settled + WORTH_BYTES) return;
    // It opens no port, and is the only way to ask for a collection that also shrinks the heap.
    const session = new Session();
    session.connect();
    await session.post("HeapProfiler.collectGarbage");
    // Disconnecting from within the answer would deadlock.
    setImmediate(() => {
      session.disconnect();
      this.#settled = process.memoryUsage.rss();
    });
  }
}
