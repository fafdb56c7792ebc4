import type * as z from "zod";
import type { Plugin } from "../../contracts/plugin.ts";
import { mapping, positiveDuration } from "../../formats/fields.ts";
import { FairQueue } from "./fair-queue.ts";

const options = mapping({
  /** A job that has waited this long for a turn gains one point of priority. */
  aging: positiveDuration.prefault("1m"),
});

const plugin: Plugin<"queue", z.output<typeof options>> = {
  kind: "queue",
  name: "fair",
  options,
  create: ({ aging }) => new FairQueue(aging),
};

export default plugin;
