import type { Migration } from "../migrate.ts";

const AMOUNTS = `
  active_wh double precision not null, idle_wh double precision not null, cooling_wh double precision not null,
  cost double precision not null, gco2 double precision not null,
  unpriced_wh double precision not null, unrated_wh double precision not null,
  modelled_wh double precision not null, estimated_wh double precision not null`;

export const energy: Migration = ({ name, dialect }) => {
  // The key is most of a row, so SQLite would otherwise store each one twice.
  const compact = dialect === "sqlite" ? "without rowid" : "";
  return [
    `create table power_history (
      kind ${name} not null, environment ${name} not null, name ${name} not null,
      at bigint not null, span_ms bigint not null, covered_ms bigint not null, quality integer, cause text,
      watts double precision, idle_watts double precision, raw_watts double precision,
      cores double precision, cpu_share double precision, memory_bytes double precision, load double precision,
      replicas double precision, pue double precision, celsius double precision,
      primary key (kind, environment, name, at, span_ms)) ${compact}`,
    "create index power_history_by_age on power_history (span_ms, at)",
    `create table energy_shares (
      at bigint not null, span_ms bigint not null, environment ${name} not null, node ${name} not null,
      part ${name} not null, namespace ${name} not null, name ${name} not null, ${AMOUNTS},
      primary key (span_ms, at, environment, node, part, namespace, name)) ${compact}`,
    `create table attempt_energy (
      attempt ${name} not null, closed integer not null,
      covered_ms double precision not null, sampled_ms double precision not null,
      cpu_seconds double precision not null, ${AMOUNTS},
      primary key (attempt)) ${compact}`,
    `create table energy_models (
      kind ${name} not null, environment ${name} not null, name ${name} not null, learned_at bigint not null,
      model text not null, primary key (kind, environment, name))`,
  ];
};
