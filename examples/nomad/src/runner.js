/** @import { AttemptHandle, AttemptSpec, EnvRunner, Finding, Json } from "ebbtide/plugin" */
/** @import { Options } from "./options.js" */
import { createHash } from "node:crypto";
import * as z from "zod";
import { Api } from "./api.js";
import { createControl, deleteControl, pathOf, readControl } from "./control.js";
import { diagnose } from "./diagnose.js";
import { Failure } from "./failure.js";
import { handleOf } from "./handle.js";
import { base64, jobOf } from "./job.js";
import { launcherOf } from "./launcher.js";

// A variable holds 64 KiB, and the orders that are added later must still fit.
const MOST_ITEM_BYTES = 63 * 1024;

const refSchema = z.object({ job: z.string().regex(/^[\w-]+$/), index: z.number() });

/** @param {string} text */
const digest = (text) => createHash("sha256").update(text).digest("hex").slice(0, 20);

/** @implements {EnvRunner} */
export class NomadRunner {
  #options;
  #api;
  /** What the names of this installation's jobs start with. */
  #prefix;

  /**
   * @param {Options} options
   * @param {string} installation
   */
  constructor(options, installation) {
    this.#options = options;
    this.#api = new Api(options);
    this.#prefix = `ebbtide-${digest(installation)}-`;
  }

  /**
   * @param {AttemptSpec} spec
   * @returns {Promise<AttemptHandle>}
   */
  async create(spec) {
    if (spec.services?.length) throw new Failure("rejected", "this Nomad environment runs no services");
    const { script, secrets } = launcherOf(spec);
    // Encoded, so that each item is one line for the supervisor.
    const items = Object.fromEntries(
      [...secrets.set("id", spec.id)].map(([key, text]) => [key, base64(text)]),
    );
    if (JSON.stringify(items).length > MOST_ITEM_BYTES)
      throw new Failure(
        "rejected",
        "the secrets do not fit in a Nomad Variable; keep them under 45 KiB in all",
      );

    const job = this.#prefix + digest(spec.id);
    const control = await createControl(this.#api, job, items);
    const ref = { job, index: control.CreateIndex };
    // The job of an attempt that was started is never made again.
    if (!control.Items.start) {
      const body = { Job: jobOf(job, spec, script, this.#options), EnforceIndex: true, JobModifyIndex: 0 };
      try {
        await this.#api.bytes("POST", "jobs", { body });
      } catch (error) {
        if (!(error instanceof Failure)) throw error;
        if (error.kind === "rejected") await deleteControl(this.#api, ref);
        if (!error.message.includes("job already exists")) throw error;
      }
    }
    return handleOf(this.#api, ref);
  }

  /**
   * @param {Json} ref
   * @returns {Promise<AttemptHandle>}
   */
  async attach(ref) {
    const { data } = refSchema.safeParse(ref);
    if (data?.job.startsWith(this.#prefix)) return handleOf(this.#api, data);
    throw new Failure("rejected", `${JSON.stringify(ref)} is no attempt of this installation in Nomad`);
  }

  /** @returns {Promise<{ id: string, ref: Json }[]>} */
  async list() {
    /** @type {{ Path: string, CreateIndex: number }[]} */
    const variables = await this.#api.json("GET", "vars", { query: { prefix: pathOf(this.#prefix) } });
    const attempts = [];
    for (const { Path, CreateIndex } of variables) {
      const ref = { job: Path.slice(pathOf("").length), index: CreateIndex };
      const control = await readControl(this.#api, ref);
      if (control) attempts.push({ id: Buffer.from(control.Items.id, "base64").toString(), ref });
    }
    return attempts;
  }

  /** @returns {Promise<Finding[]>} */
  diagnose() {
    return diagnose(this.#api, this.#prefix, this.#options);
  }
}
