import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { Registry } from "prom-client";
import type { Autoscaler } from "../../capacity/driver/autoscaler.ts";
import { readTime } from "../../capacity/settings.ts";
import { InputError } from "../../formats/input-error.ts";
import { errorText } from "../../formats/thrown.ts";
import { readFlag } from "../flags.ts";
import type { Flags } from "./flags.ts";

export interface ProbeSettings {
  host: string | undefined;
  port: number;
  inactiveMs: number;
  failingMs: number;
}

export function readProbeFlags({ others }: Flags): ProbeSettings {
  const time = (name: string, standard: string): number =>
    readFlag(`--${name}`, others.get(name)?.at(-1) ?? standard, readTime);
  const address = others.get("address")?.at(-1) ?? ":8085";
  const [, bracketed, plain, port] = /^(?:\[(.+)\]|([^:]*)):(\d{1,5})$/.exec(address) ?? [];
  if (port === undefined || Number(port) > 65_535)
    throw new InputError(`--address=${address}: write it as HOST:PORT or :PORT`);
  return {
    host: bracketed ?? (plain || undefined),
    port: Number(port),
    inactiveMs: time("max-inactivity", "10m"),
    failingMs: time("max-failing-time", "15m"),
  };
}

/** Serves `/health-check` and `/metrics`, which need no token, as with cluster-autoscaler. */
export async function serveProbes(
  autoscaler: Autoscaler,
  registry: Registry,
  { host, port, inactiveMs, failingMs }: ProbeSettings,
): Promise<Server> {
  const server = createServer((request, response) => {
    const answer = (status: number, text: string, type = "text/plain; charset=utf-8"): void =>
      void response.writeHead(status, { "content-type": type }).end(text);
    const { idle, passedAt } = autoscaler;
    const path = request.url?.split("?")[0];
    if (path === "/metrics")
      registry.metrics().then(
        (text) => answer(200, text, registry.contentType),
        () => answer(500, "Error"),
      );
    else if (path !== "/health-check") answer(404, "There are /health-check and /metrics.\n");
    else if (Date.now() - passedAt > inactiveMs) answer(500, "Error: the loop has stopped");
    else if (idle && !idle.standby && Date.now() - idle.since > failingMs)
      answer(500, "Error: the loop keeps failing; the log says why");
    else answer(200, "OK");
  });
  await once(server.listen({ host, port }), "listening").catch((error: unknown) => {
    throw new InputError(`--address: ${errorText(error)}`);
  });
  return server;
}
