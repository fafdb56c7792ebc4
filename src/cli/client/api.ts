import type { IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import { Transport } from "../../clients/http/transport.ts";
import { type Diagnostic, InputError } from "../../formats/input-error.ts";
import { errorText } from "../../formats/thrown.ts";

const DEFAULT_URL = "http://127.0.0.1:8460";
const ANSWER_MS = 5 * 60_000;

export interface Page<Item> {
  items: Item[];
  next: string | null;
}

interface Call {
  query?: Record<string, string | number | boolean | string[] | undefined>;
  body?: object;
  headers?: Record<string, string | undefined>;
}

/** The server is away, or cannot serve just now. Asking again may work. */
class Unavailable extends Error {}

/** Builds a path in which each value stays one segment. */
export function route(parts: TemplateStringsArray, ...values: string[]): string {
  const odd = values.find((value) => /^\.{0,2}$/.test(value));
  if (odd !== undefined) throw new InputError(`"${odd}" is not a name`);
  return String.raw({ raw: parts }, ...values.map(encodeURIComponent));
}

/** The server that EBBTIDE_URL names. */
export class ApiClient {
  readonly #url: URL;
  readonly #transport: Transport;

  constructor() {
    const url = URL.parse(process.env.EBBTIDE_URL?.trim() || DEFAULT_URL);
    if (!url || !/^https?:$/.test(url.protocol))
      throw new InputError(`EBBTIDE_URL: write a URL like ${DEFAULT_URL}`);
    url.pathname = url.pathname.replace(/\/api\/v1\/?$/, "");
    this.#url = url;
    this.#transport = new Transport({ url });
  }

  async call<T>(method: string, path: string, call: Call = {}): Promise<T> {
    const body = await text(await this.open(method, path, call));
    try {
      return JSON.parse(body || "null") as T;
    } catch {
      throw new Error(`${this.#url.origin} does not answer like an Ebbtide server; check EBBTIDE_URL`);
    }
  }

  /** Follows `next` until it has `most` items. */
  async list<Item>(path: string, query: Call["query"] = {}, most = Infinity): Promise<Page<Item>> {
    const items: Item[] = [];
    for (let page: string | undefined; ; ) {
      const answer = await this.call<Page<Item>>("GET", path, {
        query: { ...query, limit: Math.min(1000, most - items.length), page },
      });
      items.push(...answer.items);
      if (answer.next === null || items.length >= most) return { items, next: answer.next };
      page = answer.next;
    }
  }

  /** Resolves when a successful answer begins. */
  async open(
    method: string,
    path: string,
    { query = {}, body, headers = {} }: Call,
  ): Promise<IncomingMessage> {
    const token = process.env.EBBTIDE_TOKEN?.trim();
    if (/[^ -~]/.test(token ?? "")) throw new InputError("EBBTIDE_TOKEN holds a character that no token has");
    const search = new URLSearchParams(
      Object.entries(query).flatMap(([name, value]) =>
        [value ?? []].flat().map((one): [string, string] => [name, String(one)]),
      ),
    );
    const payload = body && JSON.stringify(body);
    const all = {
      ...headers,
      authorization: token && `Bearer ${token}`,
      "content-type": payload && "application/json",
      "content-length": payload && String(Buffer.byteLength(payload)),
    };
    const response = await this.#transport
      .send({
        method,
        path: `/api/v1${path}?${search.toString()}`,
        body: payload,
        headers: Object.fromEntries(Object.entries(all).filter(([, value]) => value)),
        timeoutMs: ANSWER_MS,
      })
      .catch((error: unknown) => {
        throw new Unavailable(
          `cannot reach the server at ${this.#url.origin}: ${errorText(error)}; check EBBTIDE_URL`,
        );
      });
    const status = response.statusCode ?? 0;
    if (status < 300) return response;
    const { detail = `${this.#url.origin} answered HTTP ${status}`, errors } = readProblem(
      await text(response),
    );
    if (status === 429 || status > 500) throw new Unavailable(detail);
    if (status === 401 && !token && path !== "/session")
      throw new InputError("set EBBTIDE_TOKEN; the server prints how when it starts");
    throw status === 500 ? new Error(detail) : new InputError(errors ?? detail);
  }
}

function readProblem(body: string): { detail?: string; errors?: Diagnostic[] } {
  try {
    return { ...(JSON.parse(body) as object) };
  } catch {
    return {};
  }
}
