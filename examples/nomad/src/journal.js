// What supervisor.sh has written down: one line for each mark.
/** @import { AttemptResult, LogEntry } from "ebbtide/plugin" */
/** @import { Api } from "./api.js" */
import { listFiles, readFile } from "./files.js";
import { TASK } from "./job.js";

/** @typedef {{ token: string, entry?: LogEntry, result?: AttemptResult, cpuSeconds?: number }} Mark */

/**
 * @param {Api} api
 * @param {string} allocation
 * @returns {Promise<Mark[]>} The last one has the result, once there is one.
 */
export async function readJournal(api, allocation) {
  const folder = `${TASK}/local`;
  const limit = (await listFiles(api, allocation, folder)).find(({ Name }) => Name === "journal")?.Size;
  if (!limit) return [];
  const bytes = await readFile(api, allocation, { path: `${folder}/journal`, offset: 0, limit });
  return bytes.toString().split("\n").slice(0, -1).map(parseMark);
}

/**
 * @param {string} line
 * @returns {Mark}
 */
function parseMark(line) {
  const [token = "", kind, first, second, third, ...times] = line.split(" ");
  switch (kind ?? "") {
    case "start":
      return { token, entry: { type: "stepStart", step: Number(first) } };
    case "end":
      return { token, entry: { type: "stepEnd", step: Number(first), exitCode: Number(second) } };
    case "hold":
      return { token, entry: { type: "hold", hold: first === "before" ? "before" : "after" } };
    default: {
      const cpuSeconds = times.reduce((sum, time) => sum + secondsOf(time), 0) || undefined;
      return { token, result: resultOf(first ?? "", Number(second), Number(third)), cpuSeconds };
    }
  }
}

/**
 * @param {string} type
 * @param {number} exitCode
 * @param {number} step
 * @returns {AttemptResult}
 */
function resultOf(type, exitCode, step) {
  switch (type) {
    case "exited":
      return { outcome: Number.isNaN(step) ? { type, exitCode } : { type, exitCode, step } };
    case "stopped":
    case "timedOut":
      return { outcome: { type } };
    case "startFailed":
      return { outcome: { type }, message: "the hold before the steps was not released in time" };
    default:
      return { outcome: { type: "lost", neverStarted: false }, message: "Nomad ended the task" };
  }
}

/** @param {string} time As Bash prints it: 1m2.345s, with a comma in some locales. */
function secondsOf(time) {
  const [minutes, seconds] = time.replace(",", ".").split(/[ms]/);
  return Number(minutes) * 60 + Number(seconds);
}
