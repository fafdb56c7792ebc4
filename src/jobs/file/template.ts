import {
  type Expression,
  ExpressionError,
  evaluate,
  parseExpression,
  referencesOf,
  type Scope,
} from "./expression.ts";

const OPEN = "${{";

/** Plain text with expressions in between. */
export type Template = (string | Expression)[];

export function hasExpression(text: string): boolean {
  return text.includes(OPEN);
}

export function parseTemplate(text: string): Template {
  const parts: Template = [];
  let at = 0;
  for (let open = text.indexOf(OPEN); open >= 0; open = text.indexOf(OPEN, at)) {
    const { expression, end } = parseExpression(text, open + OPEN.length);
    if (end === undefined) throw new ExpressionError(`${OPEN} is not closed with }}`);
    parts.push(text.slice(at, open), expression);
    at = end;
  }
  return [...parts, text.slice(at)].filter((part) => part !== "");
}

/** An `if`, with or without the braces. */
export function parseCondition(text: string): Expression {
  const [only, ...rest] = parseTemplate(hasExpression(text) ? text.trim() : `${OPEN} ${text} }}`);
  if (typeof only === "object" && rest.length === 0) return only;
  throw new ExpressionError(
    `text outside the braces would make this always true; put it all inside one ${OPEN} }}`,
  );
}

export function namesIn(template: Template): string[] {
  return template.flatMap((part) => (typeof part === "string" ? [] : referencesOf(part)));
}

export function renderPart(part: Template[number], scope: Scope): string {
  return typeof part === "string" ? part : evaluate(part, scope).text;
}

export function render(text: string, scope: Scope): string {
  return parseTemplate(text)
    .map((part) => renderPart(part, scope))
    .join("");
}
