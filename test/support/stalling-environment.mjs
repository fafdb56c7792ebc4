// `local`, with transfers that stall while $SWITCHES holds a file `put`, `get` or `all`.
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const { LOCAL_PLUGIN, SWITCHES } = process.env;
const { default: plugins } = await import(LOCAL_PLUGIN);
const isOn = (name) => existsSync(join(SWITCHES, name));
const stall = (signal) => sleep(3_600_000, undefined, { signal });

async function* stalling(name, bytes, signal) {
  let moved = 0;
  if (isOn("all")) await stall(signal);
  for await (const chunk of bytes) {
    yield chunk;
    moved += chunk.length;
    if (moved < 200_000 || !isOn(name)) continue;
    writeFileSync(join(SWITCHES, `stalled-${name}`), "");
    await stall(signal);
  }
}

function wrap(handle) {
  const [put, get] = [handle.putFiles.bind(handle), handle.getFiles.bind(handle)];
  handle.putFiles = (archive, options) => put(stalling("put", archive, options.signal), options);
  handle.getFiles = (paths, options) => stalling("get", get(paths, options), options.signal);
  return handle;
}

function create(plugin, ...settings) {
  const runner = plugin.create(...settings);
  const [make, attach] = [runner.create.bind(runner), runner.attach.bind(runner)];
  runner.create = async (spec) => {
    if (!isOn("all")) return wrap(await make(spec));
    // A first attempt hears nothing more of its server. A later one waits for it, however slow the machine is.
    if (!spec.id.endsWith("-1")) return wrap(await make({ ...spec, holds: { before: 600_000 } }));
    const silence = () => new Promise(() => {});
    const getFiles = () => ({ [Symbol.asyncIterator]: () => ({ next: silence }) });
    return Object.assign(await make(spec), { getFiles });
  };
  runner.attach = async (ref) => wrap(await attach(ref));
  return runner;
}

export default plugins.map((plugin) =>
  plugin.kind === "envRunner" ? { ...plugin, create: (...settings) => create(plugin, ...settings) } : plugin,
);
