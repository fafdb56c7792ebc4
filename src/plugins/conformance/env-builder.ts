import assert from "node:assert/strict";
import type { EnvBuilder, TaskNeeds } from "../../contracts/env-builder.ts";
import { type ConformanceCase, casesOf } from "./case.ts";

export interface EnvBuilderSubject {
  open(): EnvBuilder | Promise<EnvBuilder>;
  /** What a task must set to be accepted, such as an image. */
  accepted?: Partial<TaskNeeds>;
}

export function envBuilderCases(subject: EnvBuilderSubject): ConformanceCase[] {
  const task: TaskNeeds = {
    job: "Звіт за ніч",
    task: "main",
    resources: [],
    clusterSecrets: [],
    settings: undefined,
    ...subject.accepted,
  };
  return casesOf(() => subject.open(), {
    "accepts a plain task, and leaves it unchanged": async (builder) => {
      const given = structuredClone(task);
      const errors = (await builder.check(given)).filter(({ severity }) => severity === "error");
      assert.deepEqual(errors, []);
      assert.deepEqual(given, task);
    },
    "refuses a cluster Secret that nobody allowed, and says where it is asked for": async (builder) => {
      const path = ["env", "PASSWORD"];
      const remarks = await builder.check({
        ...task,
        clusterSecrets: [{ name: "conformance-not-allowed", path }],
      });
      assert.deepEqual(remarks.find(({ severity }) => severity === "error")?.path, path);
    },
    "prepares the same template again, and it can be stored": async (builder) => {
      const [first, second] = [await builder.prepare(task), await builder.prepare(task)];
      assert.equal(typeof JSON.stringify(first), "string");
      assert.equal(JSON.stringify(second), JSON.stringify(first));
      await builder.remove?.(first);
      await builder.remove?.(first);
    },
  });
}
