// A shorter part of a secret, such as a lone brace, would mask ordinary output and protect nothing.
const SHORTEST_PART = 6;

/** The texts in which a secret is likely to be printed: whole, line by line, by JSON field, and encoded. */
export function secretForms(secret: string): string[] {
  const whole = secret.trim();
  if (whole === "") return [];
  const fields = jsonFields(whole);
  const lines = [whole, ...fields].flatMap((text) => text.split(/\r\n?|\n/)).map((line) => line.trim());
  const encoded = [whole, ...fields].flatMap((text) => [
    JSON.stringify(text).slice(1, -1),
    encodeURIComponent(text.toWellFormed()),
    // As `set -x` and `export -p` quote it.
    text.replaceAll("'", String.raw`'\''`),
    text.replaceAll(/[$"`\\]/g, String.raw`\$&`),
  ]);
  const parts = [...fields, ...lines, ...encoded, ...base64Forms(whole)];
  return [
    ...new Set([
      whole,
      ...parts.filter((part) => part.length >= SHORTEST_PART && /[\p{L}\p{N}]/u.test(part)),
    ]),
  ];
}

function jsonFields(text: string): string[] {
  const fields: string[] = [];
  try {
    JSON.parse(text, (_key, value: unknown) => {
      if (typeof value === "string") fields.push(value.trim());
      return value;
    });
  } catch {
    // Most secrets are not JSON.
  }
  return fields;
}

/** Inside a longer text, as `user:password`, a value has one of three encodings, by its offset. */
function base64Forms(text: string): string[] {
  const bytes = Buffer.from(text);
  const inner = [0, 1, 2].map((skip) => {
    const rest = bytes.subarray(skip);
    return rest.toString("base64", 0, rest.length - (rest.length % 3));
  });
  const alone = [text, `${text}\n`].map((printed) => Buffer.from(printed).toString("base64"));
  // `base64` and `openssl` break their lines.
  const lines = alone.flatMap((form) => [/.{1,76}/g, /.{1,64}/g].flatMap((line) => form.match(line) ?? []));
  return [...alone, ...lines, ...inner];
}
