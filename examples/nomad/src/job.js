// The Nomad job for one attempt.
/** @import { AttemptSpec } from "ebbtide/plugin" */
/** @import { Options } from "./options.js" */
import { readFileSync } from "node:fs";
import { pathOf } from "./control.js";

export const TASK = "main";

const SUPERVISOR = readFileSync(new URL("supervisor.sh", import.meta.url), "utf8");
const LOGS = { MaxFiles: 10, MaxFileSizeMB: 10 };
const NS_PER_MS = 1e6;
const LOST_AFTER_MS = 300_000;

/** @param {string} text */
export const base64 = (text) => Buffer.from(text).toString("base64");

/** @param {number} bytes */
const mebibytes = (bytes) => Math.ceil(bytes / 2 ** 20);

/**
 * @param {string} ID
 * @param {AttemptSpec} spec
 * @param {string} launcher
 * @param {Options} options
 * @returns {object}
 */
export function jobOf(ID, spec, launcher, options) {
  const { cpu = 0.05, memory = 2 ** 28, disk = 2 ** 28 } = spec.resources;
  const { job, run, task } = spec.names;
  const main = {
    Name: TASK,
    Driver: "raw_exec",
    // Nomad replaces ${...} in arguments and variables, so no text of the user's goes there.
    Config: { command: "bash", args: ["${NOMAD_TASK_DIR}/supervisor.sh", ...argumentsOf(spec, options)] },
    Templates: [file("local/supervisor.sh", SUPERVISOR), file("local/launcher.sh", launcher), control(ID)],
    Resources: { CPU: Math.ceil(cpu * options.mhzPerCore), MemoryMB: Math.max(10, mebibytes(memory)) },
    LogConfig: LOGS,
    KillTimeout: (Math.ceil(spec.gracePeriodMs) + 2000) * NS_PER_MS,
  };
  const group = {
    Name: "attempt",
    Tasks: [main],
    EphemeralDisk: { SizeMB: mebibytes(disk) + LOGS.MaxFiles * LOGS.MaxFileSizeMB + 1 },
    // Whether to try again is for the core to decide.
    RestartPolicy: { Attempts: 0, Mode: "fail" },
    ReschedulePolicy: { Attempts: 0, Unlimited: false },
    Disconnect: { LostAfter: LOST_AFTER_MS * NS_PER_MS, Replace: false },
  };
  return {
    ID,
    Name: [job, task, run].map((name) => name.slice(0, 40).replace(/[^\p{L}\p{N} .-]/gu, "_")).join(" / "),
    Type: "batch",
    Namespace: options.namespace,
    NodePool: options.nodePool,
    Constraints: [{ LTarget: "${attr.kernel.name}", Operand: "=", RTarget: "linux" }],
    TaskGroups: [group],
  };
}

/**
 * In the order that supervisor.sh reads them.
 * @param {AttemptSpec} spec
 * @param {Options} options
 */
function argumentsOf({ work, startTimeoutMs, timeoutMs, gracePeriodMs, holds }, { lingerSeconds }) {
  const { before, after } = ("steps" in work && holds) || {};
  const durations = [startTimeoutMs + 60_000, timeoutMs, gracePeriodMs, before, after, lingerSeconds * 1000];
  return [
    ...durations.map((ms) => (ms === undefined ? "none" : String(Math.ceil(ms)))),
    ...("steps" in work ? work.steps.map(({ when }) => when) : ["command"]),
  ];
}

/**
 * Encoded, so that a {{ in the content is no template action.
 * @param {string} DestPath
 * @param {string} content
 */
function file(DestPath, content) {
  return { DestPath, EmbeddedTmpl: `{{ base64Decode "${base64(content)}" }}`, Perms: "0600", Once: true };
}

/**
 * Nomad keeps this copy of the attempt's variable up to date, as lines of "name value".
 * @param {string} job
 */
function control(job) {
  const path = `"${pathOf(job)}"`;
  const lines = "{{ range .Tuples }}{{ .K }} {{ .V }}\n{{ end }}";
  return {
    DestPath: "secrets/control",
    // Without the `if`, a job that has lost its variable would stay pending for ever.
    EmbeddedTmpl: `{{ if nomadVarExists ${path} }}{{ with nomadVar ${path} }}${lines}{{ end }}{{ end }}`,
    Perms: "0600",
    ChangeMode: "noop",
    // By default a change takes five seconds to arrive.
    Wait: { Min: 10 * NS_PER_MS, Max: 100 * NS_PER_MS },
  };
}
