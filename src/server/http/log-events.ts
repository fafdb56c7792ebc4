// A run's log as server-sent events.
import type { LogItem } from "../../jobs/history/log-forms.ts";

const KEEP_ALIVE_MS = 15_000;

export type Encoding = "text" | "base64";

export function lineText(data: Buffer): string {
  return data.toString().replace(/\r?\n$/, "");
}

/** Output is the unnamed event. `ending` gives the data of the last one. */
export async function* asEvents(
  batches: AsyncIterable<LogItem[]>,
  encoding: Encoding,
  ending: () => Promise<object>,
): AsyncGenerator<string> {
  yield "retry: 1000\n\n";
  const iterator = batches[Symbol.asyncIterator]();
  try {
    for (;;) {
      const next = iterator.next();
      // A proxy ends a connection that stays silent.
      while (!(await settlesWithin(next, KEEP_ALIVE_MS))) yield ":\n\n";
      const { done, value } = (await next) as IteratorResult<LogItem[], undefined>;
      if (done) break;
      yield value.map((item) => eventOf(item, encoding)).join("");
    }
  } finally {
    iterator.return?.().catch(() => undefined);
  }
  yield `event: end\ndata: ${JSON.stringify(await ending())}\n\n`;
}

function eventOf({ position, ...item }: LogItem, encoding: Encoding): string {
  if (item.type !== "output")
    return `id: ${position}\nevent: ${item.type}\ndata: ${JSON.stringify(item)}\n\n`;
  // A bare \r ends a field too, and what follows it must stay data.
  const data =
    encoding === "base64" ? item.data.toString("base64") : lineText(item.data).replaceAll("\r", "\ndata: ");
  return `id: ${position}\ndata: ${data}\n\n`;
}

function settlesWithin(work: Promise<unknown>, ms: number): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, ms, false);
    const settle = (): void => {
      clearTimeout(timer);
      resolve(true);
    };
    work.then(settle, settle);
  });
}
