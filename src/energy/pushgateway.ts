import type { OutgoingHttpHeaders } from "node:http";
import { text } from "node:stream/consumers";
import type { Registry } from "prom-client";
import { type Destination, Transport } from "../clients/http/transport.ts";

const ANSWER_MS = 5000;

/** prom-client's own pusher takes no CA, proxy or limit on time. */
export class Pushgateway {
  readonly #transport: Transport;
  readonly #headers: OutgoingHttpHeaders;
  readonly #path: string;

  constructor({ headers, ...destination }: Destination & { headers: OutgoingHttpHeaders }, job: string) {
    this.#transport = new Transport(destination);
    this.#headers = headers;
    this.#path = `/metrics/job@base64/${Buffer.from(job).toString("base64url")}`;
  }

  async push(registry: Registry): Promise<void> {
    await this.#send("PUT", { "content-type": registry.contentType }, await registry.metrics());
  }

  /** It would otherwise show the last values for ever. */
  async withdraw(): Promise<void> {
    await this.#send("DELETE", {});
  }

  async close(): Promise<void> {
    await this.#transport.close();
  }

  async #send(method: string, own: OutgoingHttpHeaders, body?: string): Promise<void> {
    const headers = { ...this.#headers, ...own };
    const signal = AbortSignal.timeout(2 * ANSWER_MS);
    const response = await this.#transport.send({
      method,
      path: this.#path,
      headers,
      body,
      timeoutMs: ANSWER_MS,
      signal,
    });
    const answer = await text(response);
    if ((response.statusCode ?? 0) >= 300)
      throw new Error(`HTTP ${response.statusCode} ${answer.slice(0, 200).trim()}`);
  }
}
