/** @import { AttemptSpec, Finding } from "ebbtide/plugin" */
/** @import { Api } from "./api.js" */
/** @import { Options } from "./options.js" */
import { pathOf } from "./control.js";
import { ignoring } from "./failure.js";
import { jobOf } from "./job.js";

/** @type {AttemptSpec} */
const SAMPLE = {
  id: "doctor",
  names: { job: "doctor", run: "doctor", task: "doctor" },
  template: {},
  resources: {},
  env: {},
  work: { command: ["true"] },
  gracePeriodMs: 1000,
  startTimeoutMs: 1000,
};

/**
 * A plan is a dry run: it tries the connection, the namespace, the right to submit and the nodes at once.
 * @param {Api} api
 * @param {string} prefix
 * @param {Options} options
 * @returns {Promise<Finding[]>}
 */
export async function diagnose(api, prefix, options) {
  const job = `${prefix}doctor`;
  try {
    /** @type {{ FailedTGAllocs: object | null }} */
    const plan = await api.json("POST", `job/${job}/plan`, {
      body: { Job: jobOf(job, SAMPLE, "", options) },
    });
    await api.bytes("GET", `var/${pathOf(job)}`).catch(ignoring(404));
    /** @type {Finding[]} */
    const findings = [
      { level: "ok", message: `Nomad at ${options.address} takes jobs in ${options.namespace}` },
    ];
    if (plan.FailedTGAllocs) {
      const remedy = "check that a Linux node has room and has the raw_exec driver enabled";
      findings.push({ level: "warning", message: "no node could take an attempt now", remedy });
    }
    return findings;
  } catch (error) {
    const message = error instanceof Error ? error.message : String(error);
    return [{ level: "error", message, remedy: "check address, namespace, nodePool and token" }];
  }
}
