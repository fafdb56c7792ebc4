// Someone else's forecast, from a URL that an admin has named.
import * as z from "zod";
import type { readAccess } from "../../clients/http/access.ts";
import { JsonClient } from "../../clients/http/json-client.ts";
import { time } from "../../formats/time.ts";
import { within } from "./load-feed.ts";
import type { Prospect } from "./outlook.ts";

const ANSWER_MS = 10_000;
/** As seconds this is in the year 5138, and as milliseconds in 1973. */
const LEAST_EPOCH_MS = 1e11;

const epoch = z
  .number()
  .min(0)
  .max(8e15)
  .transform((value) => (value < LEAST_EPOCH_MS ? value * 1000 : value));
const point = z.object({ ts: z.union([epoch, time]), watt: z.number().min(0) });
const answer = z.union([z.array(point), point.transform((only) => [only])]);

export class ForecastUrl {
  readonly #http: JsonClient;
  readonly #path: string;

  constructor({ url, ca, headers }: Awaited<ReturnType<typeof readAccess>>) {
    this.#http = new JsonClient({ url: new URL(url.origin), ca }, { headers, mostBytes: 2 ** 20 });
    this.#path = url.pathname + url.search;
  }

  async read(signal: AbortSignal): Promise<Prospect[]> {
    const { data } = answer.safeParse(
      await within(ANSWER_MS, signal, (either) => this.#http.get(this.#path, either)),
    );
    if (!data)
      throw new Error("the forecast's answer is not {ts, watt} or a list of them, with watts of 0 or more");
    return data.map(({ ts, watt }) => ({ at: ts, watts: watt }));
  }

  async close(): Promise<void> {
    await this.#http.close();
  }
}
