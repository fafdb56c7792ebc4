import type { Migration } from "../migrate.ts";

export const notifications: Migration = ({ serial, name }) => [
  `create table notifications (
    seq ${serial}, id ${name} not null unique, job ${name} not null, environments ${name} not null, run ${name},
    destination ${name} not null, event text not null, topic ${name} not null, notice text not null,
    status text not null, tries integer not null, problem text, created_at bigint not null,
    queued_at bigint not null, tried_at bigint, due_at bigint)`,
  "create index notifications_by_run on notifications (run)",
  "create index notifications_by_job on notifications (job, seq)",
  "create index notifications_by_status on notifications (status, seq)",
  "create index notifications_by_topic on notifications (topic, status, seq)",
  "create index notifications_due on notifications (due_at, destination) where due_at is not null",
  `create table watched_runs (
    run ${name} primary key, job ${name} not null, deadline_at bigint, repository text, sha ${name}, ref text,
    awaits_start integer not null)`,
  "create index watched_runs_by_deadline on watched_runs (deadline_at)",
  "create index watched_runs_by_start on watched_runs (awaits_start)",
  "create index watched_runs_by_commit on watched_runs (sha)",
  `create table failing (
    job ${name} not null, key ${name} not null, run ${name} not null, run_seq bigint not null,
    primary key (job, key))`,
];
