import { expect, test } from "vitest";
import { newStore } from "../../../test/support/store.ts";
import { afterWrite, decide } from "./controller.ts";
import { Memories } from "./memories.ts";
import { beforeWrite } from "./rivals.ts";
import { scalerSpec } from "./spec.ts";

const spec = scalerSpec.parse({ mode: "act", load: "q", maxReplicas: 9, cooldown: "0s" });

test.for([
  ["its own last write is no revert", 2],
  ["a write that never arrived is none", 5],
])("to a server that takes over, %s", async ([, level]) => {
  const { sql } = await newStore();
  const [first, second] = [new Memories(sql, "prod"), new Memories(sql, "prod")];
  const pass = (memories, replicas, wanted) =>
    decide(memories.of("web"), {
      now: 0,
      spec,
      target: { uid: "w", replicas, hpas: [] },
      need: { present: wanted, ahead: [] },
    });
  await first.open("first");
  const up = pass(first, 2, 5);
  first.keep("web", afterWrite(up.memory, up.action));
  first.keep("web", pass(first, 5, 5).memory);
  const down = pass(first, 5, 2);
  await first.intend("web", beforeWrite(down.memory, down.action));

  await second.open("second");
  const next = pass(second, level, 7);
  expect([next.restraint, next.memory.dealings.changes, next.action.to]).toEqual([undefined, [], 7]);
  second.keep("web", afterWrite(next.memory, next.action));
  expect(pass(second, 2, 7).restraint.reason).toBe("Reverted");
});
