import * as z from "zod";
import type { Post } from "../../autoscalers.ts";
import type { Api, Backend } from "../api.ts";
import { listOf } from "../shapes.ts";

const reason = z.string();
const change = z.object({ added: z.number(), removed: z.number() }).optional();

const plan = z.object({
  scaleUp: z.array(
    z.object({
      group: z.string(),
      nodes: z.array(
        z.object({
          pods: z.array(z.string()),
          expected: z.array(z.string()).optional(),
          machine: z.string().optional().describe("The physical machine to switch on."),
        }),
      ),
      reason,
      replaces: z.string().optional(),
    }),
  ),
  scaleDown: z.array(
    z.object({
      node: z.string(),
      group: z.string().optional(),
      moves: z.record(z.string(), z.string()),
      reason,
      replaced: z.boolean().optional(),
    }),
  ),
  kept: z.array(z.object({ node: z.string(), reason, surplus: z.boolean().optional() })),
  placed: z.array(z.object({ pod: z.string(), node: z.string() })),
  unplaced: z.array(z.object({ pod: z.string(), reason, waiting: z.boolean().optional() })),
  cost: z.object({
    basis: z.enum(["price", "watts", "waste"]).optional(),
    pricePerHour: change,
    watts: change,
  }),
});

const standing = z.object({
  environment: z.string(),
  mode: z.enum(["observe", "act"]),
  idle: z.string().nullable().describe("Why this server decides nothing for the cluster now."),
  plannedAt: z.string().nullable(),
  groups: z.array(
    z.object({
      name: z.string(),
      min: z.int(),
      max: z.int(),
      target: z.int(),
      ready: z.int(),
      problems: z.array(z.string()),
    }),
  ),
  plan: plan.nullable(),
  waits: z.record(z.string(), z.string()).describe("Why each unneeded node is still there."),
  decisions: z
    .array(z.object({ at: z.string(), text: z.string() }))
    .describe("The latest since this server started."),
});

export function capacityRoutes(api: Api, { autoscalers }: Backend): void {
  api.get(
    "/autoscalers",
    {
      config: { role: "viewer", unlimited: true },
      schema: {
        summary: "Each autoscaler's groups, plan and latest decisions",
        response: { 200: listOf(standing) },
      },
    },
    async () => ({ items: autoscalers.map(view), next: null }),
  );
}

function view({ spec, autoscaler, obstacle }: Post): z.output<typeof standing> {
  const report = autoscaler?.report;
  return {
    environment: spec.environment,
    mode: spec.mode ?? "observe",
    idle: (autoscaler ? autoscaler.idle?.cause : (obstacle ?? "it is starting")) ?? null,
    plannedAt: report ? new Date(report.time).toISOString() : null,
    groups: (report?.groups ?? []).map(
      ({ name, min, max, target, counts, warnings, unhealthy, backoff }) => ({
        name,
        min,
        max,
        target,
        ready: counts.registered.ready,
        problems: [unhealthy ?? [], backoff?.message ?? [], warnings].flat(),
      }),
    ),
    plan: report?.plan ?? null,
    waits: report?.waits ?? {},
    decisions: (autoscaler?.log.decisions ?? []).map(({ time, text }) => ({
      at: new Date(time).toISOString(),
      text,
    })),
  };
}
