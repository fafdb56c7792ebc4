import type { Site } from "./site.ts";

/** A tree of the most free room under each branch, which finds the first node with room without visiting the full ones. */
export class RoomIndex {
  readonly #sites: readonly Site[];
  readonly #floor: readonly number[];
  readonly #width: number;
  #leaves = 0;
  #tree = new Float64Array(0);

  /** `floor` is the least that any Pod asks for. A node with less counts as full, whatever else it has free. */
  constructor(sites: readonly Site[], floor: readonly number[]) {
    this.#sites = sites;
    this.#floor = floor;
    this.#width = floor.length;
  }

  update(index: number): void {
    if (index >= this.#leaves) return this.#rebuild();
    this.#setLeaf(index);
    for (let branch = (this.#leaves + index) >> 1; branch > 0 && this.#merge(branch); ) branch >>= 1;
  }

  /** The first from that index on. */
  find(size: readonly number[], from: number): Site | undefined {
    if (this.#leaves === 0) this.#rebuild();
    const [tree, width, leaves] = [this.#tree, this.#width, this.#leaves];
    if (from >= this.#sites.length) return undefined;
    for (let branch = from === 0 ? 1 : leaves + from; ; ) {
      let resource = 0;
      while (resource < width && (size[resource] as number) <= (tree[branch * width + resource] as number))
        resource++;
      if (resource === width) {
        if (branch >= leaves) return this.#sites[branch - leaves];
        branch *= 2;
        continue;
      }
      while (branch & 1) branch >>= 1;
      if (branch === 0) return undefined;
      branch++;
    }
  }

  #rebuild(): void {
    this.#leaves = 2 ** Math.ceil(Math.log2(this.#sites.length + 2));
    this.#tree = new Float64Array(2 * this.#leaves * this.#width).fill(-1);
    for (let index = 0; index < this.#sites.length; index++) this.#setLeaf(index);
    for (let branch = this.#leaves - 1; branch > 0; branch--) this.#merge(branch);
  }

  #setLeaf(index: number): void {
    const site = this.#sites[index];
    const start = (this.#leaves + index) * this.#width;
    for (let resource = 0; resource < this.#width; resource++) {
      const free = site?.open ? Math.max(0, site.free[resource] as number) : -1;
      if (free < (this.#floor[resource] as number))
        return void this.#tree.fill(-1, start, start + this.#width);
      this.#tree[start + resource] = free;
    }
  }

  /** Says whether anything changed. */
  #merge(branch: number): boolean {
    const [tree, width] = [this.#tree, this.#width];
    let changed = false;
    for (let at = branch * width, left = 2 * at, end = at + width; at < end; at++, left++) {
      const most = Math.max(tree[left] as number, tree[left + width] as number);
      if (tree[at] !== most) changed = true;
      tree[at] = most;
    }
    return changed;
  }
}
