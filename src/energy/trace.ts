/** In epoch milliseconds. `to` is not included. */
export interface Span {
  from: number;
  to: number;
}

export function overlapOf(one: Span, other: Span): number {
  return Math.max(0, Math.min(one.to, other.to) - Math.max(one.from, other.from));
}

/** The recent values of one quantity, each with the time that it stands for. Between them it is unknown. */
export class Trace {
  readonly #pieces: (Span & { value: number })[] = [];

  get isEmpty(): boolean {
    return this.#pieces.length === 0;
  }

  /** The part that an earlier value covers is dropped. */
  add({ from, to }: Span, value: number): void {
    const start = Math.max(from, this.#pieces.at(-1)?.to ?? from);
    if (to > start) this.#pieces.push({ from: start, to, value });
  }

  over(span: Span): { mean: number; coveredMs: number } | undefined {
    let [sum, coveredMs] = [0, 0];
    for (const piece of this.#pieces) {
      const ms = overlapOf(piece, span);
      sum += ms * piece.value;
      coveredMs += ms;
    }
    return coveredMs > 0 ? { mean: sum / coveredMs, coveredMs } : undefined;
  }

  /** The mean over the span, or else over the margin around it. */
  around(span: Span, marginMs: number): number | undefined {
    return (this.over(span) ?? this.over({ from: span.from - marginMs, to: span.to + marginMs }))?.mean;
  }

  forget(before: number): void {
    while ((this.#pieces[0]?.to ?? before) < before) this.#pieces.shift();
  }
}
