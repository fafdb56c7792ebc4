// Works out an attempt's state from its variable, its allocation and its journal.
/** @import { AttemptResult, AttemptState } from "ebbtide/plugin" */
/** @import { Api } from "./api.js" */
/** @import { Ref } from "./control.js" */
import { order, readControl } from "./control.js";
import { ignoring } from "./failure.js";
import { isNodeFailure } from "./files.js";
import { TASK } from "./job.js";
import { readJournal } from "./journal.js";

/**
 * @typedef {{ StartedAt: string | null, Events: { Type: string, DisplayMessage: string }[] | null }} TaskState
 * @typedef {object} Allocation
 * @property {string} ID
 * @property {string} NodeName
 * @property {number} CreateIndex
 * @property {"pending" | "running" | "unknown" | "complete" | "failed" | "lost"} ClientStatus
 * @property {string} ClientDescription
 * @property {Record<string, TaskState> | null} TaskStates
 * @typedef {Record<"DimensionExhausted" | "ConstraintFiltered", Record<string, number> | null>} Shortage
 * @typedef {object} Observation
 * @property {AttemptState} state
 * @property {Allocation} [allocation] Only once the work may have begun in it.
 * @property {number} [cpuSeconds]
 */

/** @param {Allocation} allocation */
export const isOver = ({ ClientStatus }) => ["complete", "failed", "lost"].includes(ClientStatus);

/** @type {(api: Api, ref: Ref) => Promise<Allocation[]>} */
export const allocationsOf = (api, { job }) => api.json("GET", `job/${job}/allocations`);

/**
 * Also completes a start, by naming the allocation as soon as Nomad has made one.
 * @param {Api} api
 * @param {Ref} ref
 * @returns {Promise<Observation>}
 */
export async function observe(api, ref) {
  const orders = (await readControl(api, ref))?.Items;
  if (!orders) return lost("the attempt is no longer in Nomad", false);
  const allocations = await allocationsOf(api, ref);
  if (orders.allocation) {
    const named = allocations.find(({ ID }) => ID === orders.allocation);
    return named ? await observeWork(api, named) : lost("its allocation is no longer in Nomad", false);
  }
  if (orders.stop) return ended({ outcome: { type: "stopped" } });
  const [first] = allocations.toSorted((a, b) => a.CreateIndex - b.CreateIndex);
  if (first && isOver(first)) return endWithoutResult(first, true);
  if (!first) return await observeQueue(api, ref);
  if (!orders.start) return waiting("it is held back until it is started");
  await order(api, ref, { allocation: first.ID });
  return await observe(api, ref);
}

/**
 * @param {Api} api
 * @param {Ref} ref
 * @returns {Promise<Observation>}
 */
async function observeQueue(api, { job }) {
  /** @type {{ Stop: boolean } | undefined} */
  const registered = await api.json("GET", `job/${job}`).catch(ignoring(404));
  if (!registered || registered.Stop) return lost("its job was stopped or removed in Nomad", true);
  /** @type {{ FailedTGAllocs: Record<string, Shortage> | null }[]} */
  const evaluations = await api.json("GET", `job/${job}/evaluations`);
  const [shortage] = evaluations.flatMap(({ FailedTGAllocs }) => Object.values(FailedTGAllocs ?? {}));
  if (!shortage) return waiting("Nomad has not placed it yet");
  const causes = Object.keys({ ...shortage.DimensionExhausted, ...shortage.ConstraintFiltered });
  return waiting(`no node can take it: ${causes.join(", ") || "none is eligible"}`);
}

/**
 * @param {Api} api
 * @param {Allocation} allocation
 * @returns {Promise<Observation>}
 */
async function observeWork(api, allocation) {
  const { ID, NodeName: node, ClientStatus } = allocation;
  if (ClientStatus === "pending") return waiting(`${node} is setting it up`);
  const journal = await readJournal(api, ID).catch((/** @type {unknown} */ error) => {
    if (!isNodeFailure(error)) throw error;
  });
  const { result, cpuSeconds } = journal?.at(-1) ?? {};
  if (result) return { ...ended({ ...result, node }), allocation, cpuSeconds };
  if (isOver(allocation)) return { ...endWithoutResult(allocation, false), allocation };
  const silent = !journal || ClientStatus === "unknown";
  return { state: { phase: "running", ...(silent && { reason: `${node} does not answer` }) }, allocation };
}

/**
 * The supervisor never ran or was killed, or the node has deleted the journal since.
 * @param {Allocation} allocation
 * @param {boolean} neverStarted
 */
function endWithoutResult({ ClientStatus, ClientDescription, TaskStates, NodeName: node }, neverStarted) {
  const task = TaskStates?.[TASK];
  const events = task?.Events ?? [];
  // The supervisor exits 0 only after a success. "complete" alone also covers a task that Nomad killed.
  const exit = events.find(({ Type }) => Type === "Terminated")?.DisplayMessage;
  if (!neverStarted && exit === "Exit Code: 0" && !events.some(({ Type }) => Type === "Killing"))
    return ended({ outcome: { type: "exited", exitCode: 0 }, node });
  const message = [ClientDescription, ...events.slice(-3).map((event) => event.DisplayMessage)].join("; ");
  if (ClientStatus === "failed" && !task?.StartedAt)
    return ended({ outcome: { type: "startFailed" }, message, node });
  return ended({ outcome: { type: "lost", neverStarted }, message: `it left no result: ${message}`, node });
}

/** @type {(reason: string) => Observation} */
const waiting = (reason) => ({ state: { phase: "waiting", reason } });

/** @type {(result: AttemptResult) => Observation} */
const ended = (result) => ({ state: { phase: "ended", result } });

/** @type {(message: string, neverStarted: boolean) => Observation} */
const lost = (message, neverStarted) => ended({ outcome: { type: "lost", neverStarted }, message });
