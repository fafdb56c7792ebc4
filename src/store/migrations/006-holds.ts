import type { Migration } from "../migrate.ts";

export const holds: Migration = ({ name }) => [
  `create table holds (run ${name} primary key, window_end bigint not null, ends_at bigint not null, waits_for text)`,
];
