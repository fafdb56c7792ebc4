// Chooses what to put on one node, to make it worth the most.
import { addScaled, timesIn } from "../model/site.ts";

export interface Item {
  size: readonly number[];
  count: number;
  /** By the index of each bin. */
  allowed: readonly boolean[];
}

export interface Pattern {
  /** How many of each item, by its index. */
  takes: Map<number, number>;
  value: number;
}

export class Knapsack {
  /** A measure of the time spent that is the same on every machine. */
  work = 0;
  readonly #items: readonly Item[];
  readonly #width: number;
  readonly #sizes: Float64Array;
  readonly #live: Int32Array;
  readonly #scarcity: Float64Array;

  constructor(items: readonly Item[]) {
    this.#items = items;
    this.#width = items[0]?.size.length ?? 0;
    this.#sizes = Float64Array.from(items.flatMap(({ size }) => size));
    this.#live = new Int32Array(items.length);
    this.#scarcity = new Float64Array(this.#width);
  }

  /** The best of several greedy fills. Each after the first starts from another of the most valuable items. */
  best(bin: number, room: readonly number[], stock: Stock, starts: number): Pattern {
    let best = this.fill(bin, room, stock);
    const seeds = this.#items
      .map((_, index) => index)
      .filter((index) => stock.left[index] && this.#items[index]?.allowed[bin])
      .sort((a, b) => (stock.values[b] as number) - (stock.values[a] as number));
    const stride = Math.max(1, seeds.length / starts);
    for (let at = 0; starts > 0 && at < seeds.length; at += stride) {
      const pattern = this.fill(bin, room, stock, seeds[Math.floor(at)]);
      if (pattern.value > best.value * (1 + 1e-9)) best = pattern;
    }
    return best;
  }

  /** Keeps adding the item with the most value for what it takes of the resources that are getting scarce. */
  fill(bin: number, room: readonly number[], { values, left }: Stock, first?: number): Pattern {
    const [sizes, width, live, scarcity] = [this.#sizes, this.#width, this.#live, this.#scarcity];
    const free = [...room];
    const takes = new Map<number, number>();
    const taken = new Int32Array(live.length);
    let value = 0;
    const take = (index: number, times: number): void => {
      taken[index] = (taken[index] as number) + times;
      takes.set(index, taken[index] as number);
      value += times * (values[index] as number);
      addScaled(free, (this.#items[index] as Item).size, -times);
    };
    if (first !== undefined) take(first, 1);

    let count = 0;
    for (let index = 0; index < live.length; index++)
      if (left[index] && (this.#items[index] as Item).allowed[bin]) live[count++] = index;
    // The densest item may leave a gap that a larger one would have filled, so remember the best such ending.
    let ending: Pattern | undefined;
    for (;;) {
      for (let at = 0; at < width; at++) scarcity[at] = 1 / Math.max(free[at] as number, 1e-9);
      let densest = -1;
      let density = -1;
      let dearest = -1;
      let kept = 0;
      for (let place = 0; place < count; place++) {
        const index = live[place] as number;
        let squares = 0;
        let at = 0;
        for (; at < width; at++) {
          const size = sizes[index * width + at] as number;
          if (size > 0 && size > (free[at] as number)) break;
          const share = size * (scarcity[at] as number);
          squares += share * share;
        }
        if (at < width || taken[index] === left[index]) continue;
        live[kept++] = index;
        const worth = values[index] as number;
        if (worth * worth > density * squares) {
          densest = index;
          density = (worth * worth) / squares;
        }
        if (dearest < 0 || worth > (values[dearest] as number)) dearest = index;
      }
      this.work += count + 20;
      count = kept;
      if (densest < 0) return ending && ending.value > value ? ending : { takes, value };
      const most = Math.min(
        timesIn((this.#items[densest] as Item).size, free),
        (left[densest] as number) - (taken[densest] as number),
      );
      const alternative = value + (values[dearest] as number);
      if (most < 3 && dearest !== densest && alternative > (ending?.value ?? 0))
        ending = { takes: new Map(takes).set(dearest, (taken[dearest] as number) + 1), value: alternative };
      take(densest, Math.max(1, Math.floor(most / 3)));
    }
  }
}

export interface Stock {
  values: ArrayLike<number>;
  left: ArrayLike<number>;
}
