import { defineConfig } from "vitest/config";

// The files take turns, since one of them drains the only node.
export default defineConfig({ test: { testTimeout: 90_000, maxConcurrency: 4, fileParallelism: false } });
