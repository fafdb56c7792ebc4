/** @import { AttemptHandle } from "ebbtide/plugin" */
/** @import { Api } from "./api.js" */
/** @import { Ref } from "./control.js" */
import { deleteControl, order, readControl } from "./control.js";
import { Failure } from "./failure.js";
import { followLog } from "./log.js";
import { allocationsOf, isOver, observe } from "./observation.js";
import { pause, rideOut } from "./polling.js";

const PLACEMENT_WAIT_MS = 2000;
// Nomad's default cap on the time between SIGTERM and SIGKILL, and a little more.
const EXIT_WAIT_MS = 35_000;

/**
 * A handle keeps nothing but the ref, so one that is attached after a restart is as good as the first.
 * @param {Api} api
 * @param {Ref} ref
 * @returns {AttemptHandle}
 */
export function handleOf(api, ref) {
  return {
    ref,

    async start() {
      await order(api, ref, { start: "yes" });
      // Where there is room an allocation comes at once. Otherwise a later look at the state names it.
      const deadline = Date.now() + PLACEMENT_WAIT_MS;
      while ((await observe(api, ref)).state.phase === "waiting" && Date.now() < deadline) {
        if ((await readControl(api, ref))?.Items.allocation) return;
        await pause();
      }
    },

    state: async () => (await observe(api, ref)).state,

    async wait({ signal, onChange } = {}) {
      for (let reported; ; await pause(signal)) {
        const { state } = await rideOut(() => observe(api.until(signal), ref), signal);
        if (state.phase === "ended") return state.result;
        if (JSON.stringify(state) !== reported) onChange?.(state);
        reported = JSON.stringify(state);
      }
    },

    logs({ service, cursor, signal } = {}) {
      if (service !== undefined) throw new Failure("rejected", "this Nomad environment runs no services");
      return followLog(api.until(signal), ref, { cursor, signal });
    },

    async metrics() {
      const { cpuSeconds } = await observe(api, ref);
      return cpuSeconds === undefined ? {} : { cpuSeconds };
    },

    release: (hold) => order(api, ref, { [hold]: "released" }),

    // Not by stopping the job: Nomad would cap the grace period, and leave no time for clean-up steps.
    stop: () => order(api, ref, { stop: "yes" }),

    async destroy() {
      // The job of that name may belong to a later attempt.
      if (!(await readControl(api, ref))) return;
      await removeJob(api, ref);
      // Last, so that a destroy that is cut off leaves the attempt listed.
      await deleteControl(api, ref);
    },
  };
}

/**
 * A purge has the node delete the task's folder. The task is stopped first, or a late copy of its variable
 * would make the folder again, and nothing would remove it.
 * @param {Api} api
 * @param {Ref} ref
 */
async function removeJob(api, ref) {
  await api.bytes("DELETE", `job/${ref.job}`);
  const deadline = Date.now() + EXIT_WAIT_MS;
  while (!(await allocationsOf(api, ref)).every(isOver) && Date.now() < deadline) await pause();
  await api.bytes("DELETE", `job/${ref.job}`, { query: { purge: true } });
}
