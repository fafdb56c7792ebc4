// Works loose items into nodes that are nearly full. An item that fits nowhere pushes out one or two lighter ones,
// and its kind weighs more each time, so that the awkward items come to rest and the easy ones go round the gaps.
import { addScaled, fits } from "../model/site.ts";

export interface Kind {
  size: readonly number[];
  weight: number;
  /** By the index of each bin. */
  allowed: readonly boolean[];
}

export interface Piece {
  kind: Kind;
}

export interface Holder<P extends Piece> {
  bin: number;
  free: number[];
  pieces: P[];
}

interface Move<P extends Piece> {
  holder: Holder<P>;
  out: P[];
}

const GAIN = 1.1;
/** What a move costs besides its search. */
const WORK_FOR_A_MOVE = 50;

export class Exchange {
  /** A measure of the time left that is the same on every machine. */
  #work: number;

  constructor(work: number) {
    this.#work = work;
  }

  /** Says whether all have a place. If not, the holders are left in disorder. */
  settle<P extends Piece>(holders: readonly Holder<P>[], pieces: readonly P[]): boolean {
    const loose = [...pieces];
    for (;;) {
      const piece = loose.sort((a, b) => a.kind.weight - b.kind.weight).pop();
      if (!piece) return true;
      const move = this.#work > 0 ? this.#lightestMove(holders, piece.kind) : undefined;
      if (!move) return false;
      const { holder, out } = move;
      for (const { kind } of out) addScaled(holder.free, kind.size, 1);
      addScaled(holder.free, piece.kind.size, -1);
      holder.pieces = [...holder.pieces.filter((other) => !out.includes(other)), piece];
      loose.push(...out);
      piece.kind.weight *= GAIN;
      this.#work -= WORK_FOR_A_MOVE + loose.length;
    }
  }

  #lightestMove<P extends Piece>(
    holders: readonly Holder<P>[],
    { size, allowed }: Kind,
  ): Move<P> | undefined {
    let best: Move<P> | undefined;
    let lightest = Infinity;
    const lack = [...size];
    for (const holder of holders) {
      const { bin, pieces, free } = holder;
      this.#work -= 1 + pieces.length;
      if (!allowed[bin]) continue;
      if (fits(size, free)) return { holder, out: [] };
      for (let at = 0; at < lack.length; at++) lack[at] = (size[at] as number) - (free[at] as number);
      for (let first = 0; first < pieces.length; first++) {
        const one = (pieces[first] as P).kind;
        if (one.weight >= lightest || one.size === size) continue;
        if (fits(lack, one.size)) {
          [best, lightest] = [{ holder, out: [pieces[first] as P] }, one.weight];
          continue;
        }
        this.#work -= first;
        for (let second = 0; second < first; second++) {
          const other = (pieces[second] as P).kind;
          if (one.weight + other.weight >= lightest || !covers(one.size, other.size, lack)) continue;
          [best, lightest] = [
            { holder, out: [pieces[first] as P, pieces[second] as P] },
            one.weight + other.weight,
          ];
        }
      }
    }
    return best;
  }
}

function covers(one: readonly number[], other: readonly number[], lack: readonly number[]): boolean {
  for (let at = 0; at < lack.length; at++)
    if ((one[at] as number) + (other[at] as number) < (lack[at] as number)) return false;
  return true;
}
