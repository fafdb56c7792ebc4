import type { Generated } from "kysely";

export interface NotificationTables {
  notifications: {
    seq: Generated<number>;
    id: string;
    job: string;
    environments: string;
    run: string | null;
    destination: string;
    event: string;
    /** Those that share one leave in order. */
    topic: string;
    notice: string;
    status: "pending" | "delivered" | "failed" | "superseded";
    tries: number;
    problem: string | null;
    created_at: number;
    /** What `retryFor` counts from. */
    queued_at: number;
    tried_at: number | null;
    due_at: number | null;
  };
  /** The runs of jobs that tell someone. `deadline_at` and `awaits_start` are cleared once they are dealt with. */
  watched_runs: {
    run: string;
    job: string;
    deadline_at: number | null;
    repository: string | null;
    sha: string | null;
    ref: string | null;
    awaits_start: 0 | 1;
  };
  /** The newest run that failed, until a newer one succeeds. `key` is empty for a job with no overlap key. */
  failing: { job: string; key: string; run: string; run_seq: number };
}
