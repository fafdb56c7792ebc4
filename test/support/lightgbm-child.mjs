// Trains real LightGBM through its C API. The task comes as a message, and the predictions go back as one.
import { join } from "node:path";
import koffi from "koffi";

const FLOAT32 = 0;
const FLOAT64 = 1;
const library = koffi.load(join(process.env.EBBTIDE_TEST_LIGHTGBM, "lib_lightgbm.so"));

function call(name, signature, ...values) {
  if (library.func(`int LGBM_${name}(${signature})`)(...values) !== 0)
    throw new Error(library.func("const char *LGBM_GetLastError()")());
}

/** Column by column, with the arguments that say so. */
function matrixOf(features) {
  const rows = features[0].values.length;
  const cells = new Float64Array(rows * features.length);
  for (const [index, { values }] of features.entries()) cells.set(values, index * rows);
  return [cells, FLOAT64, rows, features.length, 0];
}

process.once("message", ({ examples, unseen, trees, parameters }) => {
  const settings = `num_threads=1 verbosity=-1 ${parameters}`;
  const [dataset, booster] = [[null], [null]];
  const matrix = matrixOf(examples.features);
  const labels = Float32Array.from(examples.target);
  const MATRIX = "void *, int, int, int, int";

  const before = process.cpuUsage();
  call("DatasetCreateFromMat", `${MATRIX}, str, void *, _Out_ void **`, ...matrix, settings, null, dataset);
  call(
    "DatasetSetField",
    "void *, str, void *, int, int",
    dataset[0],
    "label",
    labels,
    labels.length,
    FLOAT32,
  );
  call("BoosterCreate", "void *, str, _Out_ void **", dataset[0], settings, booster);
  for (let tree = 0; tree < trees; tree++)
    call("BoosterUpdateOneIter", "void *, _Out_ int *", booster[0], [0]);
  const { user, system } = process.cpuUsage(before);

  const predictions = new Float64Array(unseen.target.length);
  const signature = `void *, ${MATRIX}, int, int, int, str, _Out_ int64_t *, double *`;
  const inputs = matrixOf(unseen.features);
  call("BoosterPredictForMat", signature, booster[0], ...inputs, 0, 0, -1, settings, [0], predictions);
  process.send({ predictions, cpuSeconds: (user + system) / 1e6 }, () => process.disconnect());
});
