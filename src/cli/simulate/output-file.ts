import { closeSync, openSync, writeFileSync } from "node:fs";
import { InputError } from "../../formats/input-error.ts";
import { errorText } from "../../formats/thrown.ts";

/** It is opened before the long work, so that a bad path is refused at once. */
export class OutputFile {
  readonly #flag: string;
  readonly #path: string;
  readonly #descriptor: number;

  constructor(flag: string, path: string) {
    [this.#flag, this.#path] = [flag, path];
    this.#descriptor = this.#attempt(() => openSync(path, "w"));
  }

  write(text: string): void {
    this.#attempt(() => writeFileSync(this.#descriptor, text));
  }

  close(): void {
    closeSync(this.#descriptor);
  }

  #attempt<T>(work: () => T): T {
    try {
      return work();
    } catch (error) {
      throw new InputError(`${this.#flag}: cannot write ${this.#path}: ${errorText(error)}`);
    }
  }
}
