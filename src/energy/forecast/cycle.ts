/** Finer steps share a slot, which bounds the memory. */
const FINEST_SLOT_MS = 60_000;

/** What is usual at each time of a period, such as a day. NaN is a time that was never seen. */
export class Cycle {
  readonly #periodMs: number;
  readonly #stepMs: number;
  readonly #rounds: number;
  readonly #usual: Float64Array;
  /** For each slot, its values in the last rounds, the newest first. */
  readonly #seen: Float64Array;
  readonly #sorted: Float64Array;

  constructor(periodMs: number, stepMs: number, rounds: number) {
    const slots = Math.max(1, Math.floor(periodMs / Math.max(stepMs, FINEST_SLOT_MS)));
    this.#periodMs = periodMs;
    this.#stepMs = stepMs;
    this.#rounds = rounds;
    this.#usual = new Float64Array(slots).fill(Number.NaN);
    this.#seen = new Float64Array(slots * rounds).fill(Number.NaN);
    this.#sorted = new Float64Array(rounds);
  }

  /** Usual is the mean of the middle half, so that neither a spike nor a holiday becomes a pattern. */
  learn(step: number, value: number): void {
    const slot = this.#slotOf(step);
    if (this.#stepMs < FINEST_SLOT_MS && slot === this.#slotOf(step + 1)) return;
    const sorted = this.#sorted;
    let count = 0;
    for (let round = 0, moving = value; round < this.#rounds && !Number.isNaN(moving); round++) {
      let place = count++;
      for (; place > 0 && (sorted[place - 1] ?? 0) > moving; place--) sorted[place] = sorted[place - 1] ?? 0;
      sorted[place] = moving;
      const older = this.#seen[slot * this.#rounds + round] ?? 0;
      this.#seen[slot * this.#rounds + round] = moving;
      moving = older;
    }
    const trimmed = (count + 1) >> 2;
    let usual = 0;
    for (let rank = trimmed; rank < count - trimmed; rank++)
      usual += ((sorted[rank] ?? 0) - usual) / (rank - trimmed + 1);
    this.#usual[slot] = usual;
  }

  /** Nearer times count for more, out to `reachMs` on each side. */
  at(step: number, reachMs = 0): number {
    const { length } = this.#usual;
    const slot = this.#slotOf(step);
    const reach = Math.min(length >> 1, Math.round((reachMs * length) / this.#periodMs));
    const centre = this.#usual[slot] ?? 0;
    let sum = 0;
    let weights = 0;
    for (let offset = -reach; offset <= reach; offset++) {
      const index = slot + offset;
      const usual = this.#usual[index < 0 ? index + length : index < length ? index : index - length] ?? 0;
      if (Number.isNaN(usual)) continue;
      const weight = reach + 1 - Math.abs(offset);
      sum += weight * (usual - centre);
      weights += weight;
    }
    return centre + sum / weights;
  }

  #slotOf(step: number): number {
    const within = (step * this.#stepMs) % this.#periodMs;
    return Math.floor((within * this.#usual.length) / this.#periodMs);
  }
}
