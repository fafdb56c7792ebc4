import type { Migration } from "../migrate.ts";

export const first: Migration = ({ serial, name }) => [
  `create table settings (name ${name} primary key, value text not null)`,
  `create table servers (id ${name} primary key, home text not null, expires_at bigint not null)`,

  `create table jobs (
    name ${name} primary key, version integer not null, run_count bigint not null, paused integer not null,
    resumed_at bigint not null, ends_at bigint, ended text, deleted_at bigint)`,
  "create index jobs_by_end on jobs (ends_at)",
  `create table job_versions (
    job ${name} not null, version integer not null, source text not null, definition text not null,
    digest ${name} not null, environments ${name} not null, created_at bigint not null, created_by text not null,
    primary key (job, version))`,
  "create index job_versions_by_environments on job_versions (environments)",
  `create table templates (
    job ${name} not null, digest ${name} not null, task ${name} not null, environment ${name} not null,
    options_digest ${name} not null, template text not null, removing integer not null,
    primary key (job, digest, task, environment, options_digest))`,
  `create table schedules (
    job ${name} not null, key ${name} not null, next_at bigint, missed_from bigint, missed_to bigint,
    primary key (job, key))`,
  "create index schedules_by_time on schedules (next_at, job, key)",
  `create table followers (
    upstream ${name} not null, job ${name} not null, reach text not null, primary key (upstream, job))`,

  `create table runs (
    seq ${serial}, id ${name} not null unique, job ${name} not null, version integer not null,
    environments ${name} not null, firing ${name}, cause text not null, priority integer not null, claim text not null,
    phase text not null, status text not null, owner text, home text, orphaned_at bigint, cancel_reason text,
    secrets text, created_at bigint not null, ended_at bigint, log_removed integer not null,
    revision integer not null, state text not null, unique (job, firing))`,
  "create index runs_by_job on runs (job, seq)",
  "create index runs_by_status on runs (status, seq)",
  "create index runs_by_job_and_status on runs (job, status, seq)",
  "create index runs_by_phase on runs (phase, seq)",
  "create index runs_by_end on runs (log_removed, ended_at)",
  `create table slots (run ${name} not null, task ${name} not null, environment text not null, primary key (run, task))`,

  `create table secrets (
    name ${name} primary key, sealed text not null, reach text not null, updated_at bigint not null,
    updated_by text not null)`,
  `create table users (name ${name} primary key, password text not null, rights text not null, created_at bigint not null)`,
  `create table tokens (
    id ${name} primary key, hash ${name} not null unique, name text not null, user_name ${name}, rights text,
    created_at bigint not null, created_by text not null, expires_at bigint not null)`,
  `create table sign_in_attempts (key ${name} primary key, count integer not null, since bigint not null)`,
  `create table audit (
    seq ${serial}, at bigint not null, actor text not null, action text not null, subject text not null,
    detail text not null)`,
  "create index audit_by_time on audit (at)",
];
