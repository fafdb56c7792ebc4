import { readFile } from "node:fs/promises";
import { errorText } from "../../formats/thrown.ts";
import { unusable } from "./errors.ts";

// The kubelet replaces a token long before it expires; client-go looks as often.
const TOKEN_FILE_MS = 60_000;

export interface Credential {
  token?: string;
  identity?: { cert: string; key: string };
  /** Epoch milliseconds. */
  renewAt?: number;
}

export type CredentialSource = () => Promise<Credential>;

/** Asks the source once for all callers, and again when the credential is old or was refused. */
export class Credentials {
  readonly #source: CredentialSource;
  #known: Credential | undefined;
  #fetching: Promise<Credential> | undefined;

  constructor(source: CredentialSource) {
    this.#source = source;
  }

  async get(): Promise<Credential> {
    if (this.#known && Date.now() < (this.#known.renewAt ?? Infinity)) return this.#known;
    this.#fetching ??= this.#source().finally(() => {
      this.#fetching = undefined;
    });
    return (this.#known = await this.#fetching);
  }

  refused(credential: Credential): void {
    if (this.#known === credential) this.#known = undefined;
  }
}

export async function readSettingFile(what: string, file: string): Promise<string> {
  try {
    return await readFile(file, "utf8");
  } catch (error) {
    throw unusable(`cannot read ${what}: ${errorText(error)}`);
  }
}

export async function tokenFromFile(file: string): Promise<Credential> {
  return { token: await readSettingFile("the token file", file), renewAt: Date.now() + TOKEN_FILE_MS };
}
