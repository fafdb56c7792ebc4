import { LRUCache } from "lru-cache";
import type { Queue, QueueItem } from "../../contracts/queue.ts";

interface Turn {
  number: number;
  at: number;
}

interface Candidate {
  item: QueueItem;
  rank: number;
  /** How many of its job's items are ahead of it. */
  round: number;
  lastTurn: number;
}

/** By priority, which waiting raises; jobs of equal priority take turns. */
export class FairQueue implements Queue {
  readonly #agingMs: number;
  readonly #items = new Map<string, QueueItem>();
  /** Each job's items, best first. */
  readonly #lines = new Map<string, QueueItem[]>();
  // Kept after a job's line has emptied, or one that queues runs one by one would always count as new.
  readonly #turns = new LRUCache<string, Turn>({ max: 20_000 });
  #turnCount = 0;

  constructor(agingMs: number) {
    this.#agingMs = agingMs;
  }

  async add(items: QueueItem[]): Promise<void> {
    for (const item of items) {
      this.#drop(item.id);
      const line = this.#lines.get(item.job) ?? [];
      line.splice(line.findLastIndex((other) => inLine(other, item) < 0) + 1, 0, item);
      this.#lines.set(item.job, line);
      this.#items.set(item.id, item);
    }
  }

  async remove(id: string, why: "started" | "withdrawn"): Promise<void> {
    const item = this.#drop(id);
    if (item && why === "started") this.#turns.set(item.job, { number: ++this.#turnCount, at: Date.now() });
  }

  async peek({ limit, exceptJobs }: Parameters<Queue["peek"]>[0]): Promise<QueueItem[]> {
    const now = Date.now();
    const candidates: Candidate[] = [];
    for (const [job, line] of this.#lines) {
      if (exceptJobs.has(job)) continue;
      const turn = this.#turns.peek(job);
      // It is the job that ages, and a turn ends that: a long backlog must not outrank everyone else.
      const waitedMs = now - Math.max(line[0]?.queuedAt ?? now, turn?.at ?? 0);
      const bonus = Math.max(0, Math.floor(waitedMs / this.#agingMs));
      for (const [round, item] of line.slice(0, limit).entries()) {
        candidates.push({
          item,
          rank: item.priority + (round === 0 ? bonus : 0),
          round,
          lastTurn: turn?.number ?? 0,
        });
      }
    }
    return candidates
      .sort(inTurn)
      .slice(0, limit)
      .map(({ item }) => item);
  }

  #drop(id: string): QueueItem | undefined {
    const item = this.#items.get(id);
    const line = item && this.#lines.get(item.job);
    if (!line) return undefined;
    this.#items.delete(id);
    line.splice(line.indexOf(item), 1);
    if (line.length === 0) this.#lines.delete(item.job);
    return item;
  }
}

function inLine(a: QueueItem, b: QueueItem): number {
  return b.priority - a.priority || a.sequence - b.sequence;
}

function inTurn(a: Candidate, b: Candidate): number {
  return b.rank - a.rank || a.round - b.round || a.lastTurn - b.lastTurn || a.item.sequence - b.item.sequence;
}
