import type * as z from "zod";
import type { rights } from "../../server/http/routes/rights-shapes.ts";
import type { Columns } from "./table.ts";

export interface RightsFlags {
  role?: string;
  job?: string[];
  environment?: string[];
}

/** A lone `*` lifts a limit. */
export function limitOf(names: string[] | undefined): string[] | null | undefined {
  return names?.includes("*") ? null : names;
}

export function rightsOf({ role, job, environment }: RightsFlags): object {
  return { role, jobs: limitOf(job), environments: limitOf(environment) };
}

export const RIGHTS_COLUMNS: Columns<z.output<typeof rights>> = {
  ROLE: ({ role }) => role,
  JOBS: ({ jobs }) => jobs?.join(",") ?? "all",
  ENVIRONMENTS: ({ environments }) => environments?.join(",") ?? "all",
};
