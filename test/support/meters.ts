import { onTestFinished } from "vitest";
import { validate } from "../../src/formats/validation.ts";
import { loadPlugin } from "../../src/plugins/loader/load.ts";

/** As the server opens it. Bad options are an error with `key: message` lines. */
export async function openMeter(type, written, baseDirectory = ".") {
  const plugin = await loadPlugin("meter", type, baseDirectory);
  const { value, problems } = await validate(plugin.options, written);
  if (problems)
    throw new Error(problems.map(({ path, message }) => `${path.join(".")}: ${message}`).join("\n"));
  const meter = await plugin.create(value, { installation: "test", stateDirectory: "unused", baseDirectory });
  onTestFinished(() => meter.close());
  return meter;
}

export function read(meter, ms = 20_000) {
  return meter.read(AbortSignal.timeout(ms));
}

export async function readOnce(type, written, baseDirectory) {
  return await read(await openMeter(type, written, baseDirectory));
}
