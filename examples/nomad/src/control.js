// An attempt's Nomad Variable: its identity, its secrets and the orders for its supervisor.
// Every change is a check-and-set, which settles the races between start, stop and destroy.
/** @import { Api } from "./api.js" */
import { ignoring } from "./failure.js";

/**
 * @typedef {{ job: string, index: number }} Ref `index` is the variable's CreateIndex, which is never reused.
 * @typedef {object} Orders
 * @property {"yes"} [start]
 * @property {string} [allocation] The only one that may run the work. It is set once, after `start`.
 * @property {"yes"} [stop]
 * @property {"released"} [before]
 * @property {"released"} [after]
 * @typedef {{ Path: string, CreateIndex: number, ModifyIndex: number, Items: Orders & { id: string } }} Control
 */

/**
 * A job's tasks may read this path with no policy of their own.
 * @param {string} job
 */
export const pathOf = (job) => `nomad/jobs/${job}`;

/**
 * Gives the variable that is already there, if there is one.
 * @param {Api} api
 * @param {string} job
 * @param {Record<string, string>} Items
 * @returns {Promise<Control>}
 */
export async function createControl(api, job, Items) {
  const path = `var/${pathOf(job)}`;
  /** @type {Control | undefined} */
  const made = await api.json("PUT", path, { query: { cas: 0 }, body: { Items } }).catch(ignoring(409));
  return made ?? (await api.json("GET", path));
}

/**
 * @param {Api} api
 * @param {Ref} ref
 * @returns {Promise<Control | undefined>} Nothing once the attempt is destroyed.
 */
export async function readControl(api, { job, index }) {
  /** @type {Control | undefined} */
  const control = await api.json("GET", `var/${pathOf(job)}`).catch(ignoring(404));
  return control?.CreateIndex === index ? control : undefined;
}

/**
 * Adds orders, unless the attempt is destroyed or has been told to stop. An order that stands is kept.
 * @param {Api} api
 * @param {Ref} ref
 * @param {Orders} orders
 * @returns {Promise<void>}
 */
export async function order(api, ref, orders) {
  for (;;) {
    const control = await readControl(api, ref);
    if (!control || control.Items.stop || Object.keys(orders).every((name) => name in control.Items)) return;
    const request = { query: { cas: control.ModifyIndex }, body: { Items: { ...orders, ...control.Items } } };
    if (await api.bytes("PUT", `var/${control.Path}`, request).catch(ignoring(409))) return;
  }
}

/**
 * @param {Api} api
 * @param {Ref} ref
 * @returns {Promise<void>}
 */
export async function deleteControl(api, ref) {
  for (let control; (control = await readControl(api, ref)); ) {
    const query = { cas: control.ModifyIndex };
    if (await api.bytes("DELETE", `var/${control.Path}`, { query }).catch(ignoring(409))) return;
  }
}
