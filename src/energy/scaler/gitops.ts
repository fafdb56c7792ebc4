// Whether a GitOps tool syncs a field, and so would take a change to it for drift.
import type { V1ObjectMeta } from "@kubernetes/client-node";

const TOOLS = /^(argocd|kustomize-controller|helm-controller|fleetagent)/;
const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";
const DRIFT_IGNORED = "ebbtide/drift-ignored";
/** Of both fields. */
const DEFAULT = 1;

type Field = "replicas" | "minReplicas";

/** Says which tool does, and what to do about it. */
export function syncOf(
  { annotations = {}, managedFields = [] }: V1ObjectMeta,
  field: Field,
  value: number,
): string | undefined {
  if (annotations[DRIFT_IGNORED] === "true") return undefined;
  const tool = managedFields.find(
    ({ manager = "", operation, fieldsV1 }) =>
      TOOLS.test(manager) &&
      (fieldsV1 as Record<string, Record<string, object>> | undefined)?.["f:spec"]?.[`f:${field}`] &&
      // Except in a server-side apply, a writer is also credited with the defaults that the cluster filled in.
      (operation === "Apply" || value !== DEFAULT || isIn(annotations[LAST_APPLIED], field)),
  );
  return (
    tool &&
    `${tool.manager} sets \`${field}\`; take that out of the manifest, or have the tool ignore it and add the annotation ${DRIFT_IGNORED}: "true"`
  );
}

function isIn(manifest: string | undefined, field: Field): boolean {
  try {
    return (JSON.parse(manifest ?? "{}") as { spec?: Record<Field, unknown> }).spec?.[field] !== undefined;
  } catch {
    return false;
  }
}
