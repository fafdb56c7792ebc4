// Puts a limit on every wait for a plugin, so that one which hangs fails its own work and nothing else.
import type { AttemptResult } from "../contracts/attempt.ts";
import type { AttemptHandle } from "../contracts/env-runner.ts";
import type { LogBatch } from "../contracts/log-entry.ts";
import type { Plugin, PluginContext, PluginKind, PluginKinds } from "../contracts/plugin.ts";
import { formatDuration } from "../formats/duration.ts";
import { NoAnswer, sleep } from "../time/waiting.ts";

// These only compute, and every job's start waits for them.
const QUICK_KINDS: PluginKind[] = ["queue", "scheduler"];
const QUICK_MS = 3000;
// After an attempt's end, a runner may rightly wait out a long outage for the rest of the log.
const LOG_PATIENCE = 6;

interface Limit {
  who: string;
  ms: number;
}

export async function createGuarded<Kind extends PluginKind>(
  plugin: Plugin<Kind>,
  options: unknown,
  context: PluginContext,
  timeoutMs: number,
): Promise<PluginKinds[Kind]> {
  const who = `the ${plugin.kind} plugin ${plugin.name}`;
  const made = await within(
    { who, ms: timeoutMs },
    "create",
    async () => await plugin.create(options, context),
  );
  const limit = { who, ms: QUICK_KINDS.includes(plugin.kind) ? Math.min(timeoutMs, QUICK_MS) : timeoutMs };
  return wrapMethods(made, (name, call) => {
    // It lasts as long as its reader stays.
    if (plugin.kind === "log" && name === "read") return call();
    const answer = within(limit, name, call);
    const isHandle = plugin.kind === "envRunner" && (name === "create" || name === "attach");
    return isHandle ? answer.then((handle) => guardHandle(handle as AttemptHandle, limit)) : answer;
  });
}

function wrapMethods<T extends object>(
  target: T,
  around: (name: string, call: () => unknown, args: unknown[]) => unknown,
): T {
  // Over an empty object, since a proxy may not stand in for the methods of a frozen one.
  return new Proxy({} as T, {
    get: (_empty, name) => {
      const member: unknown = Reflect.get(target, name);
      if (typeof member !== "function") return member;
      return (...args: unknown[]) =>
        around(String(name), (): unknown => Reflect.apply(member, target, args), args);
    },
  });
}

function within<T>({ who, ms }: Limit, what: string, call: () => T): Promise<Awaited<T>> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(
      () => reject(new NoAnswer(`${who} did not answer ${what} within ${formatDuration(ms)}`)),
      ms,
    );
    void (async () => resolve(await call()))()
      .catch(reject)
      .finally(() => clearTimeout(timer));
  });
}

function guardHandle(handle: AttemptHandle, limit: Limit): AttemptHandle {
  let hasEnded = false;
  const guarded: AttemptHandle = wrapMethods(handle, (name, call, [options]) => {
    if (name === "logs") return guardLogs(call as () => AsyncIterable<LogBatch>, () => hasEnded, limit);
    // They take as long as their files do. The hold that they are made in runs out by itself.
    if (name === "putFiles" || name === "getFiles") return call();
    if (name !== "wait") return within(limit, name, call);
    const over = new AbortController();
    const { signal } = (options ?? {}) as { signal?: AbortSignal };
    return Promise.race([
      Promise.resolve().then(call),
      watchState(guarded, limit, [over.signal, signal]),
    ]).finally(() => {
      hasEnded = true;
      over.abort();
    });
  });
  return guarded;
}

/** A `wait` may last for days, so only another call can tell that it hangs. */
async function watchState(
  handle: AttemptHandle,
  { ms }: Limit,
  [over, caller]: [AbortSignal, AbortSignal | undefined],
): Promise<AttemptResult> {
  for (;;) {
    await sleep(ms, over);
    caller?.throwIfAborted();
    const state = await handle.state().catch((error: unknown) => {
      if (error instanceof NoAnswer) throw error;
    });
    if (state?.phase === "ended") return state.result;
  }
}

async function* guardLogs(
  open: () => AsyncIterable<LogBatch>,
  hasEnded: () => boolean,
  { who, ms }: Limit,
): AsyncGenerator<LogBatch> {
  const batches = open()[Symbol.asyncIterator]();
  let silences = 0;
  let giveUp: ((error: Error) => void) | undefined;
  const watch = setInterval(() => {
    if (giveUp && hasEnded() && ++silences >= LOG_PATIENCE)
      giveUp(new NoAnswer(`${who} did not end the log`));
  }, ms).unref();
  try {
    for (; ; silences = 0) {
      const next = await new Promise<IteratorResult<LogBatch>>((resolve, reject) => {
        giveUp = reject;
        batches.next().then(resolve, reject);
      });
      giveUp = undefined;
      if (next.done) return;
      yield next.value;
    }
  } finally {
    clearInterval(watch);
    batches.return?.().catch(() => undefined);
  }
}
