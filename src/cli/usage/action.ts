import type { Command } from "commander";

type Handler<Options> = (operands: string[], options: Options) => Promise<number>;

export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** Loads a command only when it is called, which keeps every other one quick to start. */
export function action<Options>(
  load: () => Promise<Handler<Options> | { default: Handler<Options> }>,
): (this: Command) => Promise<void> {
  return async function () {
    const loaded = await load();
    process.exitCode = await ("default" in loaded ? loaded.default : loaded)(
      this.args,
      this.optsWithGlobals() as Options,
    );
  };
}
