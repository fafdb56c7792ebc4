const FINEST_SLOT_MS = 60_000;
/** A value further from its slot than this many usual distances is drawn in, so that one spike is no pattern. */
const FARTHEST = 3;

/** What is usual at each time of a period, such as a day. NaN is a time that was never seen. */
export class Cycle {
  readonly #periodMs: number;
  readonly #span: number;
  readonly #usual: Float64Array;
  readonly #distances: Float64Array;
  readonly #counts: Uint32Array;

  /** It remembers about `rounds` periods. */
  constructor(periodMs: number, stepMs: number, rounds: number) {
    const slots = Math.max(1, Math.floor(periodMs / Math.max(stepMs, FINEST_SLOT_MS)));
    this.#periodMs = periodMs;
    this.#span = rounds * Math.max(1, FINEST_SLOT_MS / stepMs);
    this.#usual = new Float64Array(slots).fill(Number.NaN);
    this.#distances = new Float64Array(slots);
    this.#counts = new Uint32Array(slots);
  }

  learn(time: number, value: number): void {
    const slot = this.#slotOf(time);
    const count = (this.#counts[slot] ?? 0) + 1;
    this.#counts[slot] = count;
    if (count === 1) {
      this.#usual[slot] = value;
      return;
    }
    const usual = this.#usual[slot] ?? 0;
    const distance = this.#distances[slot] ?? 0;
    const limit = count > 2 ? FARTHEST * distance : Infinity;
    const off = Math.abs(value - usual);
    this.#usual[slot] =
      usual + (Math.sign(value - usual) * Math.min(off, limit)) / Math.min(count, this.#span);
    this.#distances[slot] = distance + (off - distance) / Math.min(count - 1, this.#span);
  }

  /** Nearer times count for more, out to `reachMs` on each side. */
  at(time: number, reachMs = 0): number {
    const { length } = this.#usual;
    const slot = this.#slotOf(time);
    const reach = Math.min(length >> 1, Math.round((reachMs * length) / this.#periodMs));
    let sum = 0;
    let weights = 0;
    const origin = this.#usual[slot] ?? 0;
    for (let offset = -reach; offset <= reach; offset++) {
      const usual = this.#usual[(slot + offset + length) % length] ?? 0;
      if (Number.isNaN(usual)) continue;
      const weight = reach + 1 - Math.abs(offset);
      sum += weight * (usual - origin);
      weights += weight;
    }
    return origin + sum / weights;
  }

  #slotOf(time: number): number {
    const within = time - Math.floor(time / this.#periodMs) * this.#periodMs;
    return Math.floor((within * this.#usual.length) / this.#periodMs);
  }
}
