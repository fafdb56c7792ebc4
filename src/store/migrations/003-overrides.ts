import type { Migration } from "../migrate.ts";

export const overrides: Migration = ({ name }) => [
  `create table overrides (
    kind ${name} not null, name ${name} not null, action ${name} not null, replicas integer, reason text not null,
    created_at bigint not null, created_by text not null, expires_at bigint not null, primary key (kind, name))`,
];
