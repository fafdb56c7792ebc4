import { expect, test } from "vitest";
import { YamlDocument } from "../../formats/yaml-document.ts";
import { readJob } from "./job.ts";
import { nameCombinations } from "./matrix.ts";

const RUN = "steps: [{run: x}]";
const read = async (text) => await readJob(new YamlDocument(text, "job.yaml"));
const tasks = (...lines) => `tasks:\n${lines.map((line) => `  ${line}`).join("\n")}`;
const range = (count) => Array.from({ length: count }, (_, index) => index);
const one = (settings) => tasks(`a: {${RUN}, outputs: [version]}`, `b: {${RUN}, ${settings}}`);

test.for([
  [one("needs: [aa]"), /^job.yaml:3:34: tasks.b.needs\[0\]: there is no task "aa"; did you mean "a"\?$/],
  [one("needs: b"), /3:26: .*cycle.*: b needs b$/],
  [
    tasks(`a: {${RUN}, needs: [c]}`, `b: {${RUN}, needs: [a]}`, `c: {${RUN}, needs: [b]}`),
    /3:34: .*cycle.*: b needs a needs c needs b$/,
  ],
  [one("need: [a]"), /3:26: .*did you mean "needs"\?/],
  [one("when: failure"), /3:32: .*would never run/],
  [one("if: tasks.a.outputs.version"), /3:30: .*b does not wait for a/],
  [one("needs: a, if: tasks.a.outputs.verison"), /did you mean "version"\?/],
  [one("needs: a, if: tasks.z.status"), /there is no task "z"/],
  [one("needs: a, if: tasks.a.result"), /write tasks.NAME.outputs.OUTPUT or tasks.NAME.status/],
  [one("needs: a, image: '${{ tasks.a.outputs.version }}'"), /only the image's tag/],
  [one("needs: a, environment: '${{ tasks.a.outputs.version }}'"), /cannot pick the environment/],
  [one("matrix: {node: [1]}, if: matrix.nod"), /did you mean "matrix.node"\?/],
  [one("matrix: {node: 20}"), /matrix.node: expected a list/],
  [one("matrix: {node: [1], max-parallel: 2}"), /did you mean "maxParallel"\?/],
  [one("matrix: {node: []}"), /at least one value/],
  [one("matrix: {}"), /list some values/],
  [one("matrix: {node: [1, 1]}"), /node\[1\]: this value is listed twice/],
  [one("matrix: {node: [3.10], exclude: [{node: 3.1}]}"), /no such value; did you mean "3.10"\?/],
  [one("matrix: {node: [1], exclude: [{nod: 1}]}"), /no such key; did you mean "node"\?/],
  [one("matrix: {node: [1], exclude: [{node: 1}]}"), /leaves no combination/],
  [one("matrix: {size: [1Gi, big]}, resources: {memory: '${{ matrix.size }}'}"), /"big" is not a size/],
  [one("approval: {aprovers: [ada]}"), /did you mean "approvers"\?/],
  [tasks("a: {command: [x], outputs: [y]}"), /only `steps` can set outputs/],
  [tasks(`a: {steps: [{run: 'echo v=1 >> "$EBBTIDE_OUTPUT"'}]}`), /2:21: .*only a task with `outputs`/],
  [tasks("a: {approval: true}"), /at least one task `steps`/],
  [tasks("a:"), /2:3: tasks.a.steps: this key is required/],
  ["tasks: {}", /at least one task/],
  [`${RUN}\n${one("needs: a")}`, /1:1: .*`steps` or `tasks`, not both/],
  [tasks(`a: {${RUN}, matrix: {n: [1]}}`, `a (1): {${RUN}}`), /two tasks would be called "a \(1\)"/],
  [`env: {A: "\${{ params.x }}"}\n${one("env: {B: 1}")}`, /^job.yaml:1:10: env.A: [^\n]*$/],
  [one(`matrix: {${range(40).map((n) => `k${n}: [1, 2]`)}}`), /3:26: .*limit of 1000 combinations/],
  [
    tasks(...range(3).map((n) => `t${n}: {${RUN}, matrix: {n: [${range(1000)}]}}`)),
    /4:3: .*limit of 2000 tasks/,
  ],
  [tasks(...range(2001).map((n) => `t${n}:`)), /^[^\n]*up to 2000 tasks$/],
  [
    `env: {A: ${"x".repeat(100_000)}}\n${tasks(...range(200).map((n) => `t${n}: {${RUN}}`))}`,
    /limit of 16 MiB/,
  ],
])("mistake %# in a graph is named with its place", async ([text, message]) => {
  await expect(read(text)).rejects.toThrow(message);
});

test("the settings at the top are defaults, and a task comes after those that it needs", async () => {
  const top = "image: base\nretries: 2\nenv: {A: 1, B: {secret: S}}\nresources: {cpu: 1, limits: {cpu: 4}}";
  const own = "retries: 0, env: {B: {clusterSecret: c, key: k}}, resources: {limits: {memory: 1Gi}}";
  const job = await read(`${top}\n${tasks(`late: {${RUN}, needs: early, ${own}}`, `early: {${RUN}}`)}`);
  expect(job.tasks).toMatchObject([
    { name: "early", image: "base", retries: 2, env: { A: "1", B: { secret: "S" } } },
    { name: "late", image: "base", retries: 0, resources: { cpu: "1", limits: { cpu: "4", memory: "1Gi" } } },
  ]);
  expect(job.tasks[1].env).toEqual({ A: "1", B: { clusterSecret: "c", key: "k", as: "value" } });
});

test.for([
  ["v: [3.10, 010, no, 1e3, 20]", ["3.10", "010", "no", "1e3", "20"]],
  ["a: [1, 2], b: [x, y], exclude: [{a: 2, b: x}]", ["1, x", "1, y", "2, y"]],
  ["a: [1, 2], b: [x, y], exclude: [{b: x}]", ["1, y", "2, y"]],
  ["a: ['p, q', p], b: [r, 'q, r']", ["1", "2", "3", "4"]],
])("the matrix %s makes %j", async ([matrix, labels]) => {
  const [task] = (await read(tasks(`t: {${RUN}, matrix: {${matrix}}}`))).tasks;
  expect(nameCombinations("t", task.matrix).map(({ name }) => name)).toEqual(
    labels.map((label) => `t (${label})`),
  );
});
