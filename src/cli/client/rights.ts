import type * as z from "zod";
import type { rights } from "../../server/http/routes/rights-shapes.ts";
import type { Columns } from "./table.ts";

export interface RightsFlags {
  role?: string;
  job?: string[];
  environment?: string[];
}

/** A lone `*` lifts a limit. */
export function rightsOf({ role, job, environment }: RightsFlags): object {
  const limit = (names: string[] | undefined): string[] | null | undefined =>
    names?.includes("*") ? null : names;
  return { role, jobs: limit(job), environments: limit(environment) };
}

export const RIGHTS_COLUMNS: Columns<z.output<typeof rights>> = {
  ROLE: ({ role }) => role,
  JOBS: ({ jobs }) => jobs?.join(",") ?? "all",
  ENVIRONMENTS: ({ environments }) => environments?.join(",") ?? "all",
};
