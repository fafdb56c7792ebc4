import type { Path, Problem } from "../../formats/input-error.ts";
import { suggest } from "../../formats/suggestion.ts";
import { ExpressionError } from "./expression.ts";
import { namesIn, parseCondition, parseTemplate, type Template } from "./template.ts";

/** Collects the mistakes in expressions that may read the known names. One that ends in `.*` is a family. */
export class ExpressionCheck {
  readonly problems: Problem[] = [];
  readonly #known: string[];
  readonly #judgeTask: ((name: string) => string | undefined) | undefined;

  /** `judgeTask` says what is wrong with a name under `tasks`, where such names can be read at all. */
  constructor(known: string[], judgeTask?: (name: string) => string | undefined) {
    this.#judgeTask = judgeTask;
    this.#known = known;
  }

  template(path: Path, text: string | undefined): Template {
    return this.#check(path, () => (text === undefined ? [] : parseTemplate(text)));
  }

  condition(path: Path, text: string | undefined): void {
    this.#check(path, () => (text === undefined ? [] : [parseCondition(text)]));
  }

  #check(path: Path, parse: () => Template): Template {
    try {
      const template = parse();
      for (const name of new Set(namesIn(template))) {
        const message = this.#judge(name);
        if (message === undefined) continue;
        this.problems.push({ path, message });
        break;
      }
      return template;
    } catch (error) {
      if (!(error instanceof ExpressionError)) throw error;
      this.problems.push({ path, message: error.message });
      return [];
    }
  }

  #isKnown(name: string): boolean {
    return this.#known.some((known) =>
      known.endsWith(".*") ? name.startsWith(known.slice(0, -1)) : known === name,
    );
  }

  #judge(name: string): string | undefined {
    if (this.#isKnown(name)) return undefined;
    if (this.#judgeTask && name.startsWith("tasks.")) return this.#judgeTask(name);
    if (name.startsWith("secrets."))
      return `expressions cannot read secrets; write {secret: ${name.slice(8)}} in env`;
    return `${name} is not known; ${suggest(name, this.#known)}`;
  }
}
