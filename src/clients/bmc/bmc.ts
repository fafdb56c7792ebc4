export type PowerState = "on" | "off" | "changing";
export type PowerAction = "on" | "soft" | "force";

/**
 * One machine's management controller. Each call asks it afresh, ends by itself in time, and fails with an
 * `EnvironmentError`.
 */
export interface Bmc {
  watts(signal?: AbortSignal): Promise<number>;
  powerState(signal?: AbortSignal): Promise<PowerState>;
  /** Resolves once the BMC has accepted it, or at once where the machine is in that state already. */
  setPower(action: PowerAction, signal?: AbortSignal): Promise<void>;
  /** In lower case, or undefined where it has none or only a placeholder. Compare it by `sameUuid`. */
  uuid(signal?: AbortSignal): Promise<string | undefined>;
  close(): Promise<void>;
}
