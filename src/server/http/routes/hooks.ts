import * as z from "zod";
import { findJob } from "../../../jobs/catalog/versions.ts";
import { notAuthentic, readDelivery } from "../../../jobs/triggers/webhook.ts";
import type { Api, Backend } from "../api.ts";
import { named } from "../shapes.ts";

const MAX_PAYLOAD_BYTES = 5 * 2 ** 20;

const answer = z.object({
  run: z.string().nullable(),
  reason: z.string().nullable().describe("Why no run was started."),
});

export function hookRoutes(api: Api, { store, vault, desk }: Backend): void {
  api.post(
    "/hooks/:name",
    {
      config: { role: "anyone", rawBody: true },
      bodyLimit: MAX_PAYLOAD_BYTES,
      schema: {
        summary: "Take a delivery from GitHub or GitLab for a job",
        params: named,
        body: z.unknown(),
        response: { 200: answer, 201: answer },
      },
    },
    async ({ params: { name }, headers, bytes = Buffer.alloc(0) }, reply) => {
      const job = await findJob(store.sql, name);
      if (!job) throw notAuthentic();
      const request = await readDelivery(
        job,
        { body: bytes, header: (header) => headers[header]?.toString() },
        vault.sourceFor(job),
      );
      // These are successes, since GitLab switches off a hook that keeps failing.
      if ("ignored" in request) return { run: null, reason: request.ignored };
      if (job.paused || job.ended !== null)
        return { run: null, reason: job.paused ? "the job is paused" : "the job has ended" };
      const { id, isNew } = await desk.submit(request, { actor: "webhook", action: "run.start" });
      return await reply
        .code(isNew ? 201 : 200)
        .send({ run: id, reason: isNew ? null : "this delivery has started a run before" });
    },
  );
}
