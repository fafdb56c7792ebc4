// A machine's BMC as it is written: its own keys over the shared ones. `host` means IPMI, and `url` Redfish.
import * as z from "zod";
import type { Bmc } from "../../clients/bmc/bmc.ts";
import { IpmiBmc, type IpmiOptions, ipmiFields } from "../../clients/bmc/ipmi.ts";
import { openRedfish, type RedfishOptions, redfishFields } from "../../clients/bmc/redfish.ts";
import { checkAccess } from "../../clients/http/access.ts";
import { mapping } from "../../formats/fields.ts";
import { problemsOf } from "../../formats/validation.ts";

export type BmcAddress = IpmiOptions | RedfishOptions;
type Written = Record<string, unknown>;

const ipmi = mapping(ipmiFields);
const redfish = mapping(redfishFields).superRefine(checkAccess);
const KEYS = Object.keys({ ...ipmiFields, ...redfishFields });
const TRUST = ["fingerprint", "caFile", "insecure"];

const anyOf = (keys: string[]): z.ZodType<Written> =>
  mapping(Object.fromEntries(keys.map((key) => [key, z.unknown().optional()])));

export const sharedBmc = anyOf(KEYS.filter((key) => key !== "host" && key !== "url"));

export const ownBmc = z.preprocess(
  (value) => (typeof value === "string" ? { [value.includes("://") ? "url" : "host"]: value } : value),
  anyOf(KEYS),
);

/** `refuse` gets the key, and whether it is among the shared ones. */
export function readBmc(
  own: Written,
  shared: Written,
  refuse: (message: string, key?: string, isShared?: boolean) => void,
): BmcAddress | undefined {
  if ("host" in own === "url" in own) {
    refuse("give `host` for IPMI or `url` for Redfish");
    return undefined;
  }
  const [schema, fields] = "host" in own ? [ipmi, ipmiFields] : [redfish, redfishFields];
  const hasTrust = TRUST.some((key) => key in own);
  const taken = Object.entries(shared).filter(([key]) => key in fields && !(hasTrust && TRUST.includes(key)));
  const whole = { ...Object.fromEntries(taken), ...own };
  const { data, error } = schema.safeParse(whole);
  for (const { path, message } of error ? problemsOf(error.issues, whole) : []) {
    const key = String(path[0]);
    if (key in whole) refuse(message, key, !(key in own));
    else refuse(`give \`${key}\` here, or in the provider's own \`bmc\``);
  }
  return data;
}

/** The same for two ways to write one address. */
export function placeOf(bmc: BmcAddress): string {
  if ("host" in bmc) return `${bmc.host.toLowerCase()}:${bmc.port}`;
  return `${new URL(bmc.url).origin}${bmc.system === undefined ? "" : ` (system ${bmc.system})`}`;
}

export async function openBmc(bmc: BmcAddress, baseDirectory: string): Promise<Bmc> {
  return "host" in bmc ? new IpmiBmc(bmc) : await openRedfish(bmc, baseDirectory);
}
