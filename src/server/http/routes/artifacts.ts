import { Readable } from "node:stream";
import pLimit from "p-limit";
import * as z from "zod";
import { filledText, mapping, wholeNumber } from "../../../formats/fields.ts";
import { Refusal } from "../../../formats/refusal.ts";
import { errorText } from "../../../formats/thrown.ts";
import { storedArtifactsOf } from "../../../jobs/files/inputs.ts";
import type { Tally } from "../../../jobs/files/state.ts";
import { artifactsKey } from "../../../jobs/files/store.ts";
import { tasksIn } from "../../../jobs/history/run-log.ts";
import { numberOf } from "../../../jobs/run/id.ts";
import { runInReach } from "../../../jobs/run/records.ts";
import type { Run, TaskRun } from "../../../jobs/run/state.ts";
import type { Api, Backend } from "../api.ts";
import { identified, listOf } from "../shapes.ts";

const LOOK_UPS_AT_ONCE = 16;

const choice = mapping({
  task: filledText.optional().describe("A task's name; that of a matrix stands for all of it."),
  attempt: wholeNumber(1, 1000).optional().describe("Default: the last."),
});

const artifacts = z.object({
  task: z.string(),
  attempt: z.int(),
  keptFrom: z.string().nullable().describe("The earlier run that made them."),
  entries: z.int().describe("Files, links and folders."),
  bytes: z.int(),
  available: z.boolean().describe("False once retention has removed them."),
});

export type ArtifactsShape = z.output<typeof artifacts>;

export function artifactRoutes(api: Api, { store, files }: Backend): void {
  api.get(
    "/runs/:id/artifacts",
    {
      config: { role: "viewer" },
      schema: {
        summary: "List the tasks that have artifacts",
        params: identified,
        querystring: choice,
        response: { 200: listOf(artifacts) },
      },
    },
    async ({ principal, params: { id }, query }) => {
      const { run } = await runInReach(store.sql, principal, id);
      const inTurn = pLimit(LOOK_UPS_AT_ONCE);
      const items = choose(run, query).map(async ({ task, attempt, tally }) => ({
        task: task.name,
        attempt: numberOf(attempt),
        keptFrom: task.kept?.run ?? null,
        ...tally,
        available: await inTurn(() => files.store.has(artifactsKey(attempt)).catch(unavailable)),
      }));
      return { items: await Promise.all(items), next: null };
    },
  );

  api.get(
    "/runs/:id/artifacts/archive",
    {
      config: { role: "viewer" },
      schema: {
        summary: "One task's artifacts, as a tar archive",
        params: identified,
        querystring: choice,
        response: {
          200: { description: "The archive", content: { "application/x-tar": { schema: z.any() } } },
        },
      },
    },
    async ({ principal, params: { id }, query }, reply) => {
      const [found, other] = choose((await runInReach(store.sql, principal, id)).run, query);
      if (!found) throw new Refusal("notFound", `${query.task ?? `run ${id}`} has no artifacts`);
      if (other)
        throw new Refusal("conflict", `several tasks have artifacts; name one, such as ${found.task.name}`);
      const archive = await files.store.read(artifactsKey(found.attempt)).catch(unavailable);
      if (!archive)
        throw new Refusal(
          "notFound",
          `the artifacts of ${found.task.name} have expired, or are on another server's disk`,
        );
      return await reply
        .type("application/x-tar")
        .header("content-disposition", `attachment; filename="${found.attempt}.tar"`)
        .send(archive instanceof Readable ? archive : Readable.from(archive, { objectMode: false }));
    },
  );
}

function choose(
  run: Run,
  query: z.output<typeof choice>,
): { task: TaskRun; attempt: string; tally: Tally }[] {
  return tasksIn(run, query).flatMap((task) => {
    const found = storedArtifactsOf({ ...task, attempts: task.attempts.slice(0, query.attempt) });
    const isWanted = found && (query.attempt ?? numberOf(found.attempt)) === numberOf(found.attempt);
    return isWanted ? [{ task, ...found }] : [];
  });
}

function unavailable(error: unknown): never {
  throw new Refusal("unavailable", `the files cannot be read just now: ${errorText(error)}`);
}
