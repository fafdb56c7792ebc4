import { type IncomingMessage, type OutgoingHttpHeaders, STATUS_CODES } from "node:http";
import { EnvironmentError, type FailureKind } from "../../contracts/environment-error.ts";
import { formatBytes } from "../../formats/quantity.ts";
import { decodeText } from "../../formats/text-file.ts";
import { errorText } from "../../formats/thrown.ts";
import { type Destination, Transport } from "./transport.ts";

const ANSWER_MS = 30_000;
const MOST_REDIRECTS = 3;
const LONGEST_EXPLANATION = 300;

interface Settings {
  headers: OutgoingHttpHeaders;
  mostBytes: number;
  /** Finds the server's own words in the body of a refusal. It may throw. */
  explain?: (body: string) => string | undefined;
}

export class HttpRefusal extends EnvironmentError {
  readonly status: number;

  constructor(what: string, { statusCode = 0, headers }: IncomingMessage, explanation: string | undefined) {
    const remedy = statusCode === 401 || statusCode === 403 ? "; check the credentials and their rights" : "";
    const words = explanation?.replaceAll(/\s+/g, " ").trim().slice(0, LONGEST_EXPLANATION);
    super(
      kindOf(statusCode),
      `${what}: HTTP ${statusCode} ${words || STATUS_CODES[statusCode] || ""}${remedy}`,
      {
        retryAfterMs: Number(headers["retry-after"]) * 1000 || undefined,
      },
    );
    this.status = statusCode;
  }
}

function kindOf(status: number): FailureKind {
  if ([409, 429, 503].includes(status)) return "busy";
  return status >= 500 && status !== 501 ? "unreachable" : "rejected";
}

/** Asks one server for JSON, within limits of time and size. Its credentials go to no other server. */
export class JsonClient {
  readonly #transport: Transport;
  readonly #url: URL;
  readonly #settings: Settings;

  constructor(destination: Destination, settings: Settings) {
    this.#transport = new Transport(destination);
    this.#url = destination.url;
    this.#settings = settings;
  }

  async get(path: string, signal?: AbortSignal): Promise<unknown> {
    const body = await this.#exchange(path, undefined, signal);
    try {
      return JSON.parse(body);
    } catch {
      throw new EnvironmentError("rejected", `${this.#name(path)}: the answer is not JSON`);
    }
  }

  async post(path: string, value: unknown, signal?: AbortSignal): Promise<void> {
    await this.#exchange(path, JSON.stringify(value), signal);
  }

  /** The path to ask for, given a link that the server sent. */
  pathOf(link: string, from = "/"): string {
    const { origin, pathname, search } = new URL(link, this.#transport.urlOf(from));
    const prefix = this.#url.pathname.replace(/\/$/, "");
    if (origin === this.#url.origin && pathname.startsWith(`${prefix}/`))
      return pathname.slice(prefix.length) + search;
    throw new EnvironmentError(
      "rejected",
      `${this.#url.origin} points to ${origin}${pathname}, which is not followed; check \`url\``,
    );
  }

  async close(): Promise<void> {
    await this.#transport.close();
  }

  async #exchange(path: string, body: string | undefined, signal?: AbortSignal, hops = 0): Promise<string> {
    const { response, text } = await this.#send(path, body, signal);
    const { statusCode = 0, headers } = response;
    if (statusCode < 300) return text;
    const mayRepeat = body === undefined ? statusCode < 400 : statusCode === 307 || statusCode === 308;
    if (mayRepeat && headers.location && hops < MOST_REDIRECTS)
      return await this.#exchange(this.pathOf(headers.location, path), body, signal, hops + 1);
    throw new HttpRefusal(this.#name(path), response, this.#explain(text));
  }

  async #send(
    path: string,
    body: string | undefined,
    signal?: AbortSignal,
  ): Promise<{ response: IncomingMessage; text: string }> {
    const { headers, mostBytes } = this.#settings;
    try {
      signal?.throwIfAborted();
      const response = await this.#transport.send({
        method: body === undefined ? "GET" : "POST",
        path,
        headers: body === undefined ? headers : { ...headers, "content-type": "application/json" },
        body,
        timeoutMs: ANSWER_MS,
        signal,
      });
      return { response, text: decodeText(await readBody(response, mostBytes)) };
    } catch (cause) {
      const kind = cause instanceof EnvironmentError ? cause.kind : "unreachable";
      const why = signal?.aborted ? "no answer in time" : errorText(cause);
      throw new EnvironmentError(kind, `${this.#name(path)}: ${why}`, { cause });
    }
  }

  #explain(body: string): string | undefined {
    try {
      return this.#settings.explain?.(body);
    } catch {
      return undefined;
    }
  }

  /** Without the query, which may hold a key. */
  #name(path: string): string {
    const { origin, pathname } = this.#transport.urlOf(path);
    return origin + pathname;
  }
}

function readBody(response: IncomingMessage, mostBytes: number): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    const timer = setTimeout(() => response.destroy(new Error("the answer did not end")), ANSWER_MS);
    response.on("data", (chunk: Buffer) => {
      if ((size += chunk.length) <= mostBytes) return void chunks.push(chunk);
      reject(new EnvironmentError("rejected", `the answer is over the limit of ${formatBytes(mostBytes)}`));
      response.destroy();
    });
    response.on("end", () => resolve(Buffer.concat(chunks)));
    response.on("close", () => {
      clearTimeout(timer);
      if (!response.readableEnded) reject(response.errored ?? new Error("the answer was cut off"));
    });
  });
}
