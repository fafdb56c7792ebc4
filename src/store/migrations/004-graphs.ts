import type { Migration } from "../migrate.ts";

export const graphs: Migration = ({ name }) => [
  `create table run_tasks (
    run ${name} not null, place integer not null, revision integer not null, state text not null,
    primary key (run, place))`,
  `create table decisions (run ${name} not null, task ${name} not null, decision text not null, primary key (run, task))`,
];
