import { randomUUID } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import plugins from "../src/index.js";

export const ADDRESS = process.env.EBBTIDE_TEST_NOMAD;
if (!ADDRESS) throw new Error("These tests need a Nomad of their own: run them with `npm test`.");

const open = (plugin, installation, options) =>
  plugin.create(plugin.options.parse({ address: ADDRESS, ...options }), {
    installation,
    stateDirectory: "",
    baseDirectory: ".",
  });

export const openBuilder = () => open(plugins[0], "test");
export const openRunner = (installation = randomUUID(), options = {}) =>
  open(plugins[1], installation, options);

/** Calls Nomad behind the plugin's back, as an operator would. */
export async function nomad(method, path, body) {
  const response = await fetch(`${ADDRESS}/v1/${path}`, { method, body: JSON.stringify(body) });
  const text = await response.text();
  if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${text}`);
  return text ? JSON.parse(text) : undefined;
}

export const specOf = (script, more = {}) => ({
  id: randomUUID(),
  names: { job: "test", run: "run", task: "main" },
  template: {},
  resources: {},
  env: {},
  work: { steps: [script].flat().map((text) => ({ name: "step", script: text, when: "success" })) },
  gracePeriodMs: 1000,
  startTimeoutMs: 60_000,
  ...more,
});

/** Starts an attempt that is destroyed when the test ends. */
export async function start({ onTestFinished }, spec, options) {
  const handle = await openRunner(undefined, options).create(spec);
  onTestFinished(() => handle.destroy());
  await handle.start();
  return handle;
}

/** Reads the log to its end, or until the output holds `enough`. */
export async function readLog(handle, enough) {
  const log = { text: "", marks: [] };
  for await (const { entries } of handle.logs()) {
    for (const entry of entries) {
      if (entry.type === "output") log.text += Buffer.from(entry.data).toString();
      else log.marks.push(entry.type);
    }
    if (enough && log.text.includes(enough)) break;
  }
  return log;
}

export const allocationsOf = (handle) => nomad("GET", `job/${handle.ref.job}/allocations`);

export async function until(check) {
  const deadline = Date.now() + 45_000;
  while (!(await check())) {
    if (Date.now() > deadline) throw new Error(`it never came true: ${check}`);
    await setTimeout(200);
  }
}
