import { randomBytes } from "node:crypto";
import { findEngine } from "../../src/clients/docker/address.ts";
import { Engine } from "../../src/clients/docker/engine.ts";

export const HOST = process.env.EBBTIDE_TEST_DOCKER;
if (!HOST) throw new Error("these tests need an engine of their own: use npm run test:docker");

export const IMAGE = "localhost/shell:1";
export const REGISTRY = "127.0.0.1:5000";
export const engine = new Engine(await findEngine({ host: HOST }, "."));

export const uniqueName = () => `test-${randomBytes(4).toString("hex")}`;

export function containersOf(job) {
  const filters = JSON.stringify({ label: [`ebbtide/job=${job}`] });
  return engine.ask("GET", "/containers/json", { query: { all: true, filters } });
}
