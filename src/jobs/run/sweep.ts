import type { EnvRunner } from "../../contracts/env-runner.ts";
import type { Json } from "../../contracts/json.ts";

/** Removes the installation's attempts that no run knows, such as one whose create was never answered. */
export async function sweep(
  runner: EnvRunner,
  isKnown: (attempt: string, ref: Json) => Promise<boolean>,
): Promise<void> {
  // Listed first: an attempt is recorded before it is created, so none can be both listed and not yet known.
  for (const { id, ref } of await runner.list()) {
    if (!(await isKnown(id, ref))) await (await runner.attach(ref)).destroy();
  }
}
