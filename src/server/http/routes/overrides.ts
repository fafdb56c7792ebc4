import * as z from "zod";
import { replicaCount } from "../../../energy/scaler/spec.ts";
import { filledText, mapping, positiveDuration } from "../../../formats/fields.ts";
import { InputError } from "../../../formats/input-error.ts";
import { Refusal } from "../../../formats/refusal.ts";
import { suggest } from "../../../formats/suggestion.ts";
import { timeOrNull } from "../../../formats/time.ts";
import { clearOverride, listOverrides, type Override, setOverride } from "../../../store/overrides.ts";
import { nodeNamesIn } from "../../autoscalers.ts";
import type { Api, Backend } from "../api.ts";
import { listOf, moment, nothing } from "../shapes.ts";
import { findScalers } from "./forecast.ts";

const config = { role: "operator", unlimited: true } as const;
const action = z.enum(["pin", "pause"]);

const params = mapping({
  subject: filledText
    .transform((typed) => /^all$|^(service|node)\/([\w./-]{1,320})$/.exec(typed))
    .refine((match) => match !== null, "write service/NAME, node/NAME or all")
    .transform((match) => ({ kind: (match?.[1] ?? "all") as Override["kind"], name: match?.[2] ?? "" }))
    .describe("service/NAME, node/NAME or all."),
});

export const override = z.object({
  subject: z.string(),
  action,
  replicas: z.int().nullable(),
  reason: z.string(),
  createdAt: moment,
  createdBy: z.string(),
  expiresAt: moment,
});

export function overrideRoutes(api: Api, backend: Backend): void {
  const { store, scalers, nodeOverrides } = backend;
  const takeEffect = (): Promise<void> => {
    scalers.wake();
    return nodeOverrides.refresh();
  };
  api.get(
    "/overrides",
    {
      config: { ...config, role: "viewer" },
      schema: { summary: "List the overrides in force", response: { 200: listOf(override) } },
    },
    async () => ({ items: (await listOverrides(store.sql, Date.now())).map(view), next: null }),
  );

  api.put(
    "/overrides/:subject",
    {
      config,
      schema: {
        summary: "Pin or pause a service or a node, or pause everything",
        params,
        body: mapping({
          action,
          replicas: replicaCount.optional(),
          reason: filledText.refine((text) => text.length <= 500, "use up to 500 characters"),
          expiresIn: positiveDuration,
        }),
        response: { 200: override },
      },
    },
    async ({ principal, params: { subject }, body: { expiresIn, replicas = null, ...body } }) => {
      const now = Date.now();
      const row = {
        ...subject,
        ...body,
        replicas,
        created_at: now,
        created_by: principal.name,
        expires_at: now + expiresIn,
      };
      check(row, backend);
      await setOverride(store, row);
      await takeEffect();
      return view(row);
    },
  );

  api.delete(
    "/overrides/:subject",
    { config, schema: { summary: "Clear an override", params, response: { 204: nothing } } },
    async ({ principal, params: { subject } }, reply) => {
      await clearOverride(store, subject, principal.name);
      await takeEffect();
      return await reply.code(204).send(null);
    },
  );
}

/** An override that would do nothing is refused, since someone would rely on it. */
function check({ kind, name, action: wish, replicas }: Override, { scalers, autoscalers }: Backend): void {
  if (kind === "all" && wish === "pin") throw new InputError("everything can be paused, but not pinned");
  const needsReplicas = kind === "service" && wish === "pin";
  if (needsReplicas && replicas === null) throw new InputError(`say how many \`replicas\` to pin ${name} at`);
  if (!needsReplicas && replicas !== null)
    throw new InputError("`replicas` goes only with the pin of a service");
  if (kind === "node") checkNode(name, autoscalers);
  if (kind !== "service") return;
  for (const { mode, status, limits: [least, most] = [1, Infinity] } of findScalers(scalers, name)) {
    if (replicas === null) continue;
    const acting = status.conditions.find(({ type }) => type === "Acting");
    if (mode !== "act" || (acting?.status === "False" && acting.reason !== "Paused"))
      throw new Refusal(
        "conflict",
        `a pin would change nothing, since ${name} does not act: ${acting?.message}`,
      );
    if (replicas < least || replicas > most)
      throw new Refusal(
        "conflict",
        `${name} is kept from ${least} to ${most} replicas, by its spec or its HPA`,
      );
  }
}

function checkNode(name: string, autoscalers: Backend["autoscalers"]): void {
  if (autoscalers.length === 0)
    throw new Refusal("conflict", "this would change nothing, since the server has no autoscaler");
  const known = nodeNamesIn(autoscalers);
  if (known?.includes(name) === false)
    throw new Refusal("notFound", `there is no node ${name}; ${suggest(name, known)}`);
}

function view({
  kind,
  name,
  created_at,
  created_by,
  expires_at,
  ...row
}: Override): z.output<typeof override> {
  return {
    subject: kind === "all" ? kind : `${kind}/${name}`,
    ...row,
    createdAt: timeOrNull(created_at),
    createdBy: created_by,
    expiresAt: timeOrNull(expires_at),
  };
}
