// An environment that does what a test tells it to, for faults that no real one shows on cue.
import { appendFileSync, existsSync } from "node:fs";
import { join } from "node:path";

const never = () => new Promise(() => {});
const fail = (kind, message) => Promise.reject(Object.assign(new Error(message), { kind }));

function handle(id, { hangs = [] }) {
  const result = { outcome: { type: "exited", exitCode: 0 } };
  const calls = {
    ref: id,
    start: async () => {},
    state: async () => ({ phase: "ended", result }),
    wait: async () => result,
    logs: async function* () {
      yield { entries: [{ type: "output", data: Buffer.from("faked\n") }], cursor: "1" };
      if (hangs.includes("log")) await never();
    },
    metrics: async () => ({
      cpuSeconds: 0,
      peakMemoryBytes: 1e6,
      series: { source: "fake", samples: [{ at: 0, cores: 0.5 }] },
    }),
    stop: async () => {},
    destroy: async () => {},
  };
  for (const name of hangs) calls[name] = never;
  return Object.freeze(calls);
}

export default [
  {
    kind: "envBuilder",
    name: "fake",
    create: (_options, { baseDirectory }) => {
      const note = (text) => appendFileSync(join(baseDirectory, "builder.log"), `${text}\n`);
      return {
        check: async ({ image }) =>
          image === "refused" ? [{ severity: "error", path: ["image"], message: "not this image" }] : [],
        prepare: async ({ job, image }) => (note(`prepare ${job} ${image}`), `${job} ${image}`),
        remove: async (template) => note(`remove ${template}`),
      };
    },
  },
  {
    kind: "envRunner",
    name: "fake",
    create: (options, { baseDirectory }) => {
      const isDown = () => options.downWhile && existsSync(join(baseDirectory, options.downWhile));
      return {
        create: ({ id, env }) => {
          if (options.throws) {
            setTimeout(() => {
              throw new Error("from a timer");
            });
            void Promise.reject(new Error("from a promise"));
            throw new Error(`out of order ${env.KEY?.value}`);
          }
          if (options.hangs?.includes("create")) return never();
          return isDown() ? fail("unreachable", "no route") : handle(id, options);
        },
        attach: async (id) => handle(id, options),
        list: () => (isDown() ? fail("unreachable", "no route") : []),
      };
    },
  },
];
