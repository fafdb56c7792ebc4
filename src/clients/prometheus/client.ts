import { text } from "node:stream/consumers";
import * as z from "zod";
import { type Destination, Transport } from "../http/transport.ts";

const ANSWER_MS = 10_000;

const matrix = z.object({
  data: z.object({ result: z.array(z.object({ values: z.array(z.tuple([z.number(), z.string()])) })) }),
});

/** Epoch milliseconds. */
export interface TimeRange {
  from: number;
  to: number;
  stepMs: number;
}

export class PrometheusClient {
  readonly #transport: Transport;
  readonly #token: string | undefined;

  constructor(destination: Destination, token?: string) {
    this.#transport = new Transport(destination);
    this.#token = token;
  }

  /** The values of a query that gives one series, by time. Where it gave NaN or nothing, there is no entry. */
  async range(query: string, { from, to, stepMs }: TimeRange): Promise<Map<number, number>> {
    const search = new URLSearchParams({
      query,
      start: `${from / 1000}`,
      end: `${to / 1000}`,
      step: `${stepMs / 1000}`,
    });
    const response = await this.#transport.send({
      method: "GET",
      path: `/api/v1/query_range?${search.toString()}`,
      headers: this.#token ? { authorization: `Bearer ${this.#token.trim()}` } : {},
      timeoutMs: ANSWER_MS,
      signal: AbortSignal.timeout(2 * ANSWER_MS),
    });
    const body = await text(response);
    if (response.statusCode !== 200)
      throw new Error(`HTTP ${response.statusCode} ${body.slice(0, 200).trim()}`);
    const points = matrix.parse(JSON.parse(body)).data.result[0]?.values ?? [];
    const numbers = points.map(([seconds, value]) => [Math.round(seconds * 1000), Number(value)] as const);
    return new Map(numbers.filter(([, value]) => Number.isFinite(value)));
  }

  async close(): Promise<void> {
    await this.#transport.close();
  }
}

/** A label selector in which every value stays a value. */
export function selector(labels: Record<string, string>): string {
  const matchers = Object.entries(labels).map(([name, value]) => `${name}=${JSON.stringify(value)}`);
  return `{${matchers.join(",")}}`;
}
