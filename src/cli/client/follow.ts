import type { Writable } from "node:stream";
import { createParser, type EventSourceMessage } from "eventsource-parser";
import { InputError } from "../../formats/input-error.ts";
import { errorText } from "../../formats/thrown.ts";
import type { RunShape } from "../../server/http/shapes.ts";
import { Backoff, sleep } from "../../time/waiting.ts";
import { LogPrinter } from "../run/log-printer.ts";
import { type ApiClient, route } from "./api.ts";

// The server says something every 15 seconds.
const SILENCE_MS = 45_000;

/** Prints a run's log until it ends, through restarts of the server, and gives the run. */
export async function followRun(
  api: ApiClient,
  { id, tasks }: RunShape,
  output: Writable,
  window: { task?: string; service?: string; step?: string; attempt?: string } = {},
): Promise<RunShape> {
  const printer = new LogPrinter(output);
  const pauses = new Backoff(250, 5000);
  let position: string | undefined;
  const attempts = new Map<string | undefined, number | undefined>();
  const isGraph = tasks.length > 1;
  let isCut = false;
  for (; ; await sleep(pauses.next())) {
    try {
      const headers = { accept: "text/event-stream", "last-event-id": position };
      const response = await api.open("GET", route`/runs/${id}/logs`, {
        query: { ...window, encoding: "base64" },
        headers,
      });
      isCut = false;
      response
        .setEncoding("utf8")
        .setTimeout(SILENCE_MS, () => response.destroy(new Error("the server has gone silent")));
      const events: EventSourceMessage[] = [];
      const parser = createParser({ onEvent: (event) => events.push(event) });
      for await (const chunk of response as AsyncIterable<string>) {
        parser.feed(chunk);
        for (const { event, data, id: reached } of events.splice(0)) {
          position = reached ?? position;
          pauses.reset();
          if (event === undefined) await printer.write(Buffer.from(data, "base64"));
          else await printer.finish();
          if (event === "end") return JSON.parse(data) as RunShape;
          const mark = JSON.parse(event === undefined ? "{}" : data) as {
            task?: string;
            text?: string;
            attempt?: number;
          };
          const label = isGraph ? `[${mark.task}] ` : "";
          if (event === "stepStart" && (attempts.get(mark.task) ?? mark.attempt) !== mark.attempt)
            printer.note(`${label}attempt ${mark.attempt}`);
          if (event === "stepStart") attempts.set(mark.task, mark.attempt);
          if (event === "warning") printer.note(`${label}warning: ${mark.text}`);
          if (event === "gap") printer.note(`${label}gap in the log: ${mark.text}`);
          if (event === "waiting")
            printer.note(`${label}${mark.text}; \`ebbtide approve ${id}\` lets it go on`);
        }
      }
    } catch (error) {
      if (error instanceof InputError) throw error;
      if (!isCut) printer.note(`lost the server (${errorText(error)}); the run goes on, and so will its log`);
      isCut = true;
    }
  }
}
