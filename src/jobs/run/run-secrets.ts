import pLimit from "p-limit";
import type { Vault } from "../secrets/vault.ts";
import type { RunRecord } from "./records.ts";
import type { SecretSource } from "./task-plan.ts";

/** Gives each secret the value that it had when the run first asked for it. `keep` stores those, sealed. */
export function secretsOfRun(
  record: RunRecord,
  vault: Vault,
  keep: (sealed: string) => Promise<void>,
): SecretSource {
  const place = `secrets of run ${record.id}`;
  // Each `keep` holds all values so far, so tasks that start together take turns.
  const inTurn = pLimit(1);
  let known: Map<string, string> | undefined;
  return (name) =>
    inTurn(async () => {
      known ??= new Map(
        JSON.parse(record.secrets === null ? "[]" : vault.keyring.open(record.secrets, place)) as [
          string,
          string,
        ][],
      );
      const value = known.get(name);
      if (value !== undefined) return { value };
      const found = await vault.sourceFor(record)(name);
      if ("missing" in found) return found;
      await keep(vault.keyring.seal(JSON.stringify([...known, [name, found.value]]), place));
      known.set(name, found.value);
      return found;
    });
}
