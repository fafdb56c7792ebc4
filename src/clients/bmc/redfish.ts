import type * as z from "zod";
import { EnvironmentError, failureOf } from "../../contracts/environment-error.ts";
import { filledText, text } from "../../formats/fields.ts";
import { accessFields, deviceTrustFields } from "../http/access.ts";
import { openDevice } from "../http/device.ts";
import type { JsonClient } from "../http/json-client.ts";
import type { Bmc, PowerAction, PowerState } from "./bmc.ts";
import { at, choose, isGone, linkAt, redfishWords, Walk } from "./redfish-service.ts";
import { type Choice, findSources, type Source } from "./redfish-sources.ts";
import { normalUuid } from "./uuid.ts";

const STATES = new Map<unknown, PowerState>([
  ["On", "on"],
  ["Paused", "on"],
  ["Off", "off"],
  ["PoweringOn", "changing"],
  ["PoweringOff", "changing"],
]);

/** For each action: the states in which there is nothing to do, and its reset types, best first. */
const RESETS: Record<PowerAction, { done: unknown[]; types: string[] }> = {
  on: { done: ["On", "Paused", "PoweringOn"], types: ["On", "ForceOn"] },
  soft: { done: ["Off", "PoweringOff"], types: ["GracefulShutdown", "PushPowerButton"] },
  force: { done: ["Off"], types: ["ForceOff"] },
};

/** Refine a mapping that holds them with `checkAccess`. */
export const redfishFields = {
  url: accessFields.url.refine(
    (url) => !URL.canParse(url) || /^\/(redfish(\/v1)?\/?)?$/.test(new URL(url).pathname),
    "write only the device's address, like https://10.0.0.5; `system` and `chassis` choose within it",
  ),
  user: filledText,
  password: text,
  caFile: accessFields.caFile,
  ...deviceTrustFields,
  system: filledText.optional(),
  chassis: filledText.optional(),
  sensor: filledText.optional(),
};

export type RedfishOptions = z.output<z.ZodObject<typeof redfishFields>>;

/** Reads `caFile`, and connects at first use. */
export async function openRedfish(
  options: RedfishOptions & Choice,
  baseDirectory: string,
): Promise<RedfishBmc> {
  return new RedfishBmc(await openDevice(options, baseDirectory, redfishWords), options);
}

export class RedfishBmc implements Bmc {
  readonly #http: JsonClient;
  readonly #choice: Choice;
  /** Outlives a search that was cut short, so that a slow BMC is searched over several polls. */
  readonly #seen = new Map<string, unknown>();
  #sources: Source[] | undefined;
  #systemPath: string | undefined;

  constructor(http: JsonClient, choice: Choice) {
    this.#http = http;
    this.#choice = choice;
  }

  async watts(signal?: AbortSignal): Promise<number> {
    try {
      if (this.#sources) return await this.#read(this.#sources, signal);
    } catch (error) {
      if (!isGone(error)) throw error;
      this.#sources = undefined;
    }
    try {
      this.#sources = await findSources(new Walk(this.#http, signal, this.#seen), this.#choice);
      this.#seen.clear();
    } catch (error) {
      if (failureOf(error).kind === "rejected") this.#seen.clear();
      throw error;
    }
    return await this.#read(this.#sources, signal);
  }

  async powerState(signal?: AbortSignal): Promise<PowerState> {
    const state = STATES.get(at(await this.#system(signal), "PowerState"));
    if (state) return state;
    throw new EnvironmentError("busy", "the Redfish system shows no power state");
  }

  async setPower(action: PowerAction, signal?: AbortSignal): Promise<void> {
    const system = await this.#system(signal);
    const state = at(system, "PowerState");
    if (RESETS[action].done.includes(state)) return;
    // Until it is surely on, a press of the button could start the machine.
    if (action !== "force" && state !== (action === "on" ? "Off" : "On"))
      throw new EnvironmentError("busy", `the machine's power state is ${String(state)}`);
    const reset = at(system, "Actions", "#ComputerSystem.Reset");
    const target = at(reset, "target");
    if (typeof target !== "string")
      throw new EnvironmentError("rejected", "the Redfish system has no reset action");
    const { types } = RESETS[action];
    const allowed = (await this.#allowedResets(reset, signal)) ?? types;
    const ResetType = types.find((type) => allowed.includes(type));
    if (!ResetType)
      throw new EnvironmentError(
        "rejected",
        `the BMC does not offer ${types[0]}, only ${allowed.join(", ")}`,
      );
    await this.#http.post(this.#http.pathOf(target), { ResetType }, signal);
  }

  async uuid(signal?: AbortSignal): Promise<string | undefined> {
    const uuid = at(await this.#system(signal), "UUID");
    return typeof uuid === "string" ? normalUuid(uuid) : undefined;
  }

  async close(): Promise<void> {
    await this.#http.close();
  }

  async #read(sources: Source[], signal: AbortSignal | undefined): Promise<number> {
    let blank = "";
    for (const source of sources) {
      let watts = 0;
      for (const link of source.links) {
        const value = at(await this.#http.get(this.#http.pathOf(link), signal), ...source.field);
        if (typeof value !== "number") blank ||= `${link} has no value in ${source.field.join(".")}`;
        watts += typeof value === "number" ? value : NaN;
      }
      if (Number.isNaN(watts)) continue;
      this.#sources = [source];
      return watts;
    }
    throw new EnvironmentError("rejected", blank);
  }

  async #system(signal: AbortSignal | undefined): Promise<unknown> {
    try {
      if (this.#systemPath) return await this.#http.get(this.#systemPath, signal);
    } catch (error) {
      if (!isGone(error)) throw error;
    }
    const walk = new Walk(this.#http, signal);
    const link = choose(await walk.members(await walk.root(), "Systems"), "system", this.#choice.system);
    this.#systemPath = this.#http.pathOf(link);
    return await this.#http.get(this.#systemPath, signal);
  }

  async #allowedResets(reset: unknown, signal: AbortSignal | undefined): Promise<unknown[] | undefined> {
    const inline = at(reset, "ResetType@Redfish.AllowableValues");
    if (Array.isArray(inline)) return inline as unknown[];
    const link = at(reset, "@Redfish.ActionInfo");
    const info = await new Walk(this.#http, signal).open(typeof link === "string" ? link : linkAt(link));
    const parameter = [at(info, "Parameters")].flat().find((one) => at(one, "Name") === "ResetType");
    const listed = at(parameter, "AllowableValues");
    return Array.isArray(listed) ? (listed as unknown[]) : undefined;
  }
}
