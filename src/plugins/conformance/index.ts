// What `ebbtide/conformance` exports. It needs no particular test framework:
//   for (const { name, run } of envRunnerCases(subject)) test(name, run);
export type { ConformanceCase } from "./case.ts";
export { type ConfigSubject, configCases } from "./config.ts";
export { type EnvBuilderSubject, envBuilderCases } from "./env-builder.ts";
export { envRunnerCases } from "./env-runner/index.ts";
export type { EnvRunnerSubject } from "./env-runner/trial.ts";
export { type ProviderSubject, providerCases } from "./provider.ts";
export { type QueueSubject, queueCases } from "./queue.ts";
export { type SchedulerSubject, schedulerCases } from "./scheduler.ts";
export { type LogSubject, logCases } from "./log/index.ts";
export { type MeterSubject, meterCases } from "./meter.ts";
export { type MetricSubject, metricCases } from "./metric.ts";
