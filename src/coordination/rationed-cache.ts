const RATION_MS = 500;

/**
 * Keeps what one round has used for the next. A round gets only so much time for making new values, so that thousands
 * of new jobs are taken in over several, and hold up nothing.
 */
export class RationedCache {
  #earlier = new Map<string, Entry>();
  #used = new Map<string, Entry>();
  #spentMs = 0;
  readonly #onError: (error: unknown) => void;

  constructor(onError: (error: unknown) => void) {
    this.#onError = onError;
  }

  /** This round has had to go without something. */
  get isBehind(): boolean {
    return this.#spentMs > RATION_MS;
  }

  nextRound(): void {
    [this.#earlier, this.#used, this.#spentMs] = [this.#used, new Map(), 0];
  }

  /** A value of another `edition` stands in until the right one has been made. A failure is tried again in a minute. */
  async get<T>(
    key: string,
    edition: string | number,
    make: (earlier: T | undefined) => Promise<T>,
  ): Promise<T | undefined> {
    let entry = this.#used.get(key) ?? this.#earlier.get(key);
    if ((entry?.edition !== edition || Date.now() >= (entry.retryAt ?? Infinity)) && !this.isBehind) {
      const began = performance.now();
      try {
        entry = { edition, value: await make(entry?.value as T | undefined) };
      } catch (error) {
        this.#onError(error);
        entry = { edition, value: entry?.value, retryAt: Date.now() + 60_000 };
      }
      this.#spentMs += performance.now() - began;
    }
    if (entry) this.#used.set(key, entry);
    return entry?.value as T | undefined;
  }
}

interface Entry {
  edition: string | number;
  value: unknown;
  retryAt?: number;
}
