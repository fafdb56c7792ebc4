// `artifacts` and `cache`.
import * as z from "zod";
import { filledText, mapping, text } from "../../formats/fields.ts";

const MOST_PATHS = 100;
const MOST_CACHES = 10;

function upTo<T>(most: number, item: z.ZodType<T>): z.ZodType<T[]> {
  return z.union([z.array(item).max(most, `list up to ${most}`), item.transform((only) => [only])]);
}

const paths = upTo(MOST_PATHS, filledText);

export const artifactsSetting = paths
  .optional()
  .describe("Paths that are kept when the steps end, and that go to the tasks which need this one.");

export const cacheSetting = upTo(
  MOST_CACHES,
  mapping({
    paths: paths.describe("What is restored before the steps, and saved after they succeed."),
    keyFiles: paths.optional().describe("The cache is new whenever the contents of these files are."),
    key: text.optional().describe("And whenever this text is."),
  }),
)
  .optional()
  .describe("Files that later runs of this job can use again.");
