const MOST_TOKENS = 200;
const TOKEN =
  /\s*(?:(?<symbol>==|!=|&&|\|\||[!()]|\}\})|'(?<single>(?:[^']|'')*)'|"(?<double>[^"]*)"|(?<number>-?\d[\w.]*)|(?<name>[A-Za-z_][\w-]*(?:\.[\w-]+)*))/y;

/** A value keeps the text that was typed, so that `3.10` never becomes `3.1`. */
export interface Value {
  text: string;
  isNumber?: boolean;
}

export type Scope = Pick<ReadonlyMap<string, Value>, "get">;

type Operator = "==" | "!=" | "&&" | "||";

export type Expression =
  | { type: "literal"; value: Value }
  | { type: "reference"; name: string }
  | { type: "!"; operand: Expression }
  | { type: Operator; left: Expression; right: Expression };

export class ExpressionError extends Error {}

type Token = string | Expression;

const PRECEDENCE: Operator[][] = [["||"], ["&&"], ["==", "!="]];

/** Reads from `start` to the closing `}}` or the end of the text. `end` is past the braces, if there are any. */
export function parseExpression(text: string, start: number): { expression: Expression; end?: number } {
  const { tokens, end } = tokenize(text, start);
  const binary = (level: number): Expression => {
    const operators = PRECEDENCE[level];
    if (!operators) return operand();
    let left = binary(level + 1);
    for (let type; (type = operators.find((operator) => operator === tokens[0])); ) {
      tokens.shift();
      left = { type, left, right: binary(level + 1) };
    }
    return left;
  };
  const operand = (): Expression => {
    const token = tokens.shift();
    if (typeof token === "object") return token;
    if (token === "!") return { type: "!", operand: operand() };
    if (token !== "(")
      throw new ExpressionError(`a value is missing ${token ? `before ${token}` : "at the end"}`);
    const inner = binary(0);
    if (tokens.shift() !== ")") throw new ExpressionError("a ( is not closed");
    return inner;
  };
  const expression = binary(0);
  if (tokens.length > 0)
    throw new ExpressionError("expected ==, !=, && or || after a value; there are no functions");
  return { expression, end };
}

function tokenize(text: string, start: number): { tokens: Token[]; end?: number } {
  const tokens: Token[] = [];
  for (let at = start; ; at = TOKEN.lastIndex) {
    TOKEN.lastIndex = at;
    const groups = TOKEN.exec(text)?.groups;
    if (!groups) {
      const rest = text.slice(at).trim();
      if (rest === "") return { tokens };
      throw new ExpressionError(
        `cannot read "${rest.slice(0, 20)}"; use 'text', names, ==, !=, &&, || and !`,
      );
    }
    if (groups.symbol === "}}") return { tokens, end: TOKEN.lastIndex };
    if (tokens.push(groups.symbol ?? toOperand(groups)) > MOST_TOKENS) {
      throw new ExpressionError(`the expression is longer than the limit of ${MOST_TOKENS} parts`);
    }
  }
}

function toOperand({ single, double, number, name }: Record<string, string | undefined>): Expression {
  if (name !== undefined && name !== "true" && name !== "false") return { type: "reference", name };
  const text = single?.replaceAll("''", "'") ?? double ?? number ?? name ?? "";
  return { type: "literal", value: { text, isNumber: Number.isFinite(Number(number)) } };
}

/** As in JavaScript, `&&` and `||` give one of their operands, so `params.tag || 'latest'` works. */
export function evaluate(expression: Expression, scope: Scope): Value {
  if (expression.type === "literal") return expression.value;
  if (expression.type === "reference") return scope.get(expression.name) ?? { text: "" };
  if (expression.type === "!") return { text: String(!isTrue(evaluate(expression.operand, scope))) };
  const [left, right] = [evaluate(expression.left, scope), evaluate(expression.right, scope)];
  if (expression.type === "&&") return isTrue(left) ? right : left;
  if (expression.type === "||") return isTrue(left) ? left : right;
  const equal =
    left.isNumber && right.isNumber ? Number(left.text) === Number(right.text) : left.text === right.text;
  return { text: String(equal === (expression.type === "==")) };
}

export function isTrue({ text, isNumber }: Value): boolean {
  return isNumber ? Number(text) !== 0 : text !== "" && text !== "false";
}

export function referencesOf(expression: Expression): string[] {
  if (expression.type === "literal") return [];
  if (expression.type === "reference") return [expression.name];
  if (expression.type === "!") return referencesOf(expression.operand);
  return [...referencesOf(expression.left), ...referencesOf(expression.right)];
}

/** The references whose own text can become the result, as opposed to those that are only tested. */
export function sourcesOf(expression: Expression): string[] {
  if (expression.type === "reference") return [expression.name];
  if (expression.type === "&&") return sourcesOf(expression.right);
  return expression.type === "||" ? [...sourcesOf(expression.left), ...sourcesOf(expression.right)] : [];
}
