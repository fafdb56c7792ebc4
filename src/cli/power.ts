import { leaderHost } from "../capacity/driver/leader.ts";
import { readCluster } from "../capacity/driver/view.ts";
import { readPositiveDuration } from "../formats/fields.ts";
import { InputError } from "../formats/input-error.ts";
import { errorText } from "../formats/thrown.ts";
import { printList } from "./client/table.ts";
import { readFlag } from "./flags.ts";
import { switchOff } from "./power/off.ts";
import { Starter, switchOn } from "./power/on.ts";
import { Operator } from "./power/operator.ts";
import { type PowerOptions, withMachines } from "./power/setup.ts";
import { STATUS_COLUMNS, statusOf } from "./power/status.ts";
import { print, printJson, say } from "./terminal.ts";

interface SwitchOptions extends PowerOptions {
  for?: string;
  timeout: string;
  all?: boolean;
}

interface Result {
  node: string;
  ok: boolean;
  message: string;
}

export function status(names: string[], options: PowerOptions): Promise<number> {
  return withMachines(names, options, async (surroundings, { client, obstacle }) => {
    const warn = (cause: unknown): undefined => {
      say(`warning: the cluster cannot be read: ${errorText(cause)}`);
      return undefined;
    };
    const snapshot = client
      ? await readCluster(client, ["nodes", "pods", "volumes"]).catch(warn)
      : warn(obstacle);
    const items = statusOf(surroundings, snapshot).filter(
      ({ node }) => names.length === 0 || names.includes(node),
    );
    return printList({ items, next: null }, STATUS_COLUMNS, "no machine is listed", options);
  });
}

export function on(names: string[], options: SwitchOptions): Promise<number> {
  if (names.length > 0 === Boolean(options.all))
    throw new InputError("name the nodes to switch on, or give --all");
  const forMs = readFlag("--for", options.for ?? "1h", readPositiveDuration);
  const timeoutMs = readFlag("--timeout", options.timeout, readPositiveDuration);
  return withMachines(names, options, async (surroundings, { client, obstacle }) => {
    if (!client)
      say(`warning: no time is kept and no cordon lifted, since the cluster cannot be read: ${obstacle}`);
    const starter = new Starter(surroundings);
    const nodes =
      client && options.all ? await readCluster(client, ["nodes"]).catch(() => undefined) : undefined;
    const start = async (name: string): Promise<string> => {
      const { cordoned, drain, ready } = nodes?.nodes.get(name) ?? {};
      if (cordoned && !drain?.cordoned && (drain !== undefined || !ready))
        return "it is left as it is, since someone has cordoned it; name it to start it";
      return await (client
        ? switchOn(new Operator(name, client, surroundings), starter, timeoutMs, forMs)
        : starter.start(name));
    };
    const chosen = options.all ? surroundings.fleet.machines.map(({ name }) => name) : [...new Set(names)];
    return report(
      await Promise.all(chosen.map((name) => resultOf(name, start(name)))),
      options,
      surroundings.signal,
    );
  });
}

export function off(names: string[], options: SwitchOptions): Promise<number> {
  const forMs = options.for === undefined ? undefined : readFlag("--for", options.for, readPositiveDuration);
  const timeoutMs = readFlag("--timeout", options.timeout, readPositiveDuration);
  return withMachines(names, options, async (surroundings, { client, obstacle }) => {
    if (!client) throw new Error(`nothing is switched off, since the cluster cannot be read: ${obstacle}`);
    const { ownHost, settings, signal } = surroundings;
    // Even as a Pod, the autoscaler may find no other node, and could then start none.
    const leader = await leaderHost(client, settings);
    const own = { ...ownHost, names: leader ? [...ownHost.names, leader] : ownHost.names };
    const results: Result[] = [];
    for (const name of new Set(names)) {
      const operator = new Operator(name, client, { ...surroundings, ownHost: own });
      if (!signal.aborted) results.push(await resultOf(name, switchOff(operator, timeoutMs, forMs)));
    }
    return report(results, options, signal);
  });
}

function resultOf(node: string, work: Promise<string>): Promise<Result> {
  return work.then(
    (message) => ({ node, ok: true, message }),
    (error: unknown) => ({ node, ok: false, message: errorText(error) }),
  );
}

function report(items: Result[], { json }: PowerOptions, signal: AbortSignal): number {
  if (json) printJson({ items });
  else for (const { node, ok, message } of items) print(`${node}: ${ok ? "" : "failed: "}${message}`);
  return signal.aborted ? 130 : Number(items.some(({ ok }) => !ok));
}
