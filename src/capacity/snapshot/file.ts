// Reads what `kubectl get` prints.
import type { V1ConfigMap } from "@kubernetes/client-node";
import { CORE_SCHEMA, loadAll, mergeTag, YAMLException } from "js-yaml";
import { type Diagnostic, formatPath, InputError } from "../../formats/input-error.ts";
import { readTextFile } from "../../formats/text-file.ts";
import { errorText } from "../../formats/thrown.ts";
import { isMapping } from "../../formats/validation.ts";
import { emptySnapshot, KINDS, nameIn, PARTS, type Snapshot } from "./snapshot.ts";

// Just below the longest text that Node can hold.
const MAX_BYTES = 500 * 2 ** 20;
const MAX_ALIASES = 1000;
const MOST_PROBLEMS = 50;
const REMEDY =
  "give it what `kubectl get nodes,pods,pdb,daemonsets,pv,pvc,storageclasses,csinodes -A -o json` prints";

export async function readSnapshotFile(
  file: string,
): Promise<{ snapshot: Snapshot; configMaps: V1ConfigMap[] }> {
  const documents = parse(await readTextFile(file, MAX_BYTES), file).filter((document) => document !== null);
  if (documents.length === 0) throw new InputError([{ file, message: `the file is empty; ${REMEDY}` }]);
  const objects = documents.flatMap(objectsOf);
  const configMaps = objects.filter(
    (object): object is V1ConfigMap => isMapping(object) && object.kind === "ConfigMap",
  );
  return { snapshot: snapshotOf(objects, file), configMaps };
}

/** The project's other YAML reader keeps each value's line, and is far too slow for a cluster's worth. */
function parse(text: string, file: string): unknown[] {
  try {
    if (/^\s*\{\s*"/.test(text)) return [JSON.parse(text)];
    return loadAll(text, { schema: CORE_SCHEMA.withTags(mergeTag), maxAliases: MAX_ALIASES });
  } catch (error) {
    if (error instanceof YAMLException) {
      const place = error.mark && { line: error.mark.line + 1, column: error.mark.column + 1 };
      throw new InputError([{ file, ...place, message: error.reason }]);
    }
    const offset = /position (\d+)/.exec(errorText(error))?.[1] ?? text.length;
    const line = text.slice(0, Number(offset)).split("\n").length;
    throw new InputError([{ file, line, message: `this is not valid JSON: ${errorText(error)}` }]);
  }
}

/** In the API's own lists, such as a `PodList`, the items do not say their kind. */
function objectsOf(document: unknown): unknown[] {
  if (!isMapping(document) || !Array.isArray(document.items)) return [document];
  const kind = typeof document.kind === "string" && document.kind.replace(/List$/, "");
  return document.items.map((item: unknown) => (kind && isMapping(item) ? { kind, ...item } : item));
}

/** Objects of other kinds are passed over. */
export function snapshotOf(objects: readonly unknown[], file?: string): Snapshot {
  const snapshot = emptySnapshot();
  const parts = new Map(PARTS.map((part) => [KINDS[part].kind, part]));
  const errors: Diagnostic[] = [];
  for (const [index, object] of objects.entries()) {
    if (errors.length >= MOST_PROBLEMS) break;
    if (!isMapping(object) || typeof object.kind !== "string")
      throw new InputError([{ file, message: `item ${index + 1} is no Kubernetes object; ${REMEDY}` }]);
    const part = parts.get(object.kind);
    if (!part) continue;
    const result = KINDS[part].read(object);
    if (result.problems) {
      const isNamed = isMapping(object.metadata) && typeof object.metadata.name === "string";
      const which = `${object.kind} ${isNamed ? nameIn(part, object) : `(item ${index + 1})`}`;
      for (const { path, message } of result.problems)
        errors.push({ file, field: `${which}: ${formatPath(path)}`, message });
    } else if (result.value) {
      const [known, name]: [Map<string, unknown>, string] = [snapshot[part], nameIn(part, object)];
      if (known.has(name)) errors.push({ file, message: `${object.kind} ${name} appears twice` });
      known.set(name, result.value);
    }
  }
  if (errors.length > 0) throw new InputError(errors);
  return snapshot;
}
