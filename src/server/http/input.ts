// Reads requests by their routes' schemas, with the same words for a mistake as a file gets.
import type * as z from "zod";
import { formatPath, InputError } from "../../formats/input-error.ts";
import { errorText } from "../../formats/thrown.ts";
import { problemsOf } from "../../formats/validation.ts";
import type { Api } from "./api.ts";

const utf8 = new TextDecoder("utf-8", { fatal: true });

export function installInput(api: Api): void {
  // Whatever type it claims, since `curl -d` calls JSON a form.
  api.decorateRequest("bytes");
  api.removeAllContentTypeParsers();
  api.addContentTypeParser("*", { parseAs: "buffer" }, (request, bytes: Buffer, done) => {
    request.bytes = bytes;
    done(null);
  });
  api.addHook("preValidation", async (request) => {
    const { config, schema } = request.routeOptions;
    // Ignored, a `?dryRun` that the route does not know would do the real thing.
    const [stray] =
      schema?.querystring || config.role === "anyone" || request.method === "GET"
        ? []
        : Object.keys(request.query as object);
    if (stray !== undefined)
      throw new InputError([{ field: stray.slice(0, 80), message: "this route takes nothing in its query" }]);
    if (schema?.body) request.body = config.rawBody ? "" : parseJson(request.bytes);
  });
  api.setValidatorCompiler<z.ZodType>(({ schema, httpPart }) => (input: unknown) => {
    const result = schema.safeParse(input);
    if (result.success) return { value: result.data };
    const problems = problemsOf(result.error.issues, input);
    return {
      error: new InputError(
        problems.map(({ path, message }) => ({ field: formatPath(path) || httpPart, message })),
      ),
    };
  });
}

function parseJson(bytes: Buffer | undefined): unknown {
  try {
    return bytes?.length ? JSON.parse(utf8.decode(bytes)) : {};
  } catch (error) {
    // The parser quotes the text around the mistake, which may be a secret.
    const place = /at position \d+/.exec(errorText(error))?.[0];
    throw new InputError([
      { field: "body", message: `this is not JSON in UTF-8${place ? `; look ${place}` : ""}` },
    ]);
  }
}
