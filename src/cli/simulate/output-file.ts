import { closeSync, fstatSync, ftruncateSync, openSync, statSync, writeFileSync } from "node:fs";
import { InputError } from "../../formats/input-error.ts";
import { errorText } from "../../formats/thrown.ts";

/** It is opened before the long work, so that a bad path is refused at once, but emptied only by the first write. */
export class OutputFile {
  readonly #flag: string;
  readonly #path: string;
  readonly #descriptor: number;
  /** A pipe or a device has nothing to lose. */
  #hasOldText: boolean;

  /** It may be none of the files in `taken`, under any name. */
  constructor(flag: string, path: string, taken: readonly string[]) {
    [this.#flag, this.#path] = [flag, path];
    this.#descriptor = this.#attempt(() => openSync(path, "a"));
    const own = fstatSync(this.#descriptor, { bigint: true });
    this.#hasOldText = own.isFile();
    const twin = taken.find((other) => {
      const found = statSync(other, { bigint: true, throwIfNoEntry: false });
      return own.isFile() && found?.dev === own.dev && found.ino === own.ino;
    });
    if (twin !== undefined)
      throw new InputError(`${flag}: this would overwrite ${twin}, which is in use here; name another file`);
  }

  write(text: string): void {
    this.#attempt(() => {
      if (this.#hasOldText) ftruncateSync(this.#descriptor);
      this.#hasOldText = false;
      writeFileSync(this.#descriptor, text);
    });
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
