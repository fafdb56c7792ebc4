import { expect, test } from "vitest";
import { challenge } from "../model/challenge.ts";
import { estimateService } from "./service-model.ts";
import { trainService } from "./training.ts";

test("an import that goes back day by day teaches the earlier days too", async () => {
  const rows = Array.from({ length: 150 }, (_, at) => {
    const load = at < 50 ? 500 : 100;
    return { at, load, cores: load / 100, watts: load / 2 };
  });
  const train = (some, before) =>
    trainService(some, { before, perCore: { active: 1, idle: 0 } }, { challenge });
  const model = await train(rows, await train(rows.slice(50)));
  expect(estimateService(model, { load: 499 })).toMatchObject({
    watts: expect.closeTo(250, -1),
    basis: "trees",
  });
});
