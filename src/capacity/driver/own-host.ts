import { readFileSync } from "node:fs";
import { hostname, networkInterfaces } from "node:os";
import type { OwnHost } from "../controller/power/own-host.ts";

export function readOwnHost(): OwnHost {
  const interfaces = Object.values(networkInterfaces()).flatMap((all) => all ?? []);
  return {
    names: [hostname(), process.env.NODE_NAME ?? ""].filter(Boolean),
    addresses: interfaces.flatMap(({ address, internal }) => (internal ? [] : address)),
    machineId: readId("/etc/machine-id"),
    bootId: readId("/proc/sys/kernel/random/boot_id"),
  };
}

function readId(file: string): string | undefined {
  try {
    return readFileSync(file, "utf8").trim() || undefined;
  } catch {
    return undefined;
  }
}
