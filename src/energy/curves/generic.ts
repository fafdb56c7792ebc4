import type { PowerCurve } from "../../contracts/power-curve.ts";

/** Cloud Carbon Footprint's average for a vCPU of AWS. */
const CPU = { idle: 0.71, full: 3.46 };
/** An NVIDIA V100: its idle draw as that project has it, and its rated power. */
const GPU = { idle: 35, full: 300 };

/** What a GPU adds while a Pod holds it. Nothing tells how busy it is. */
export const HELD_GPU_WATTS = GPU.full - GPU.idle;

export function genericCurve({ cores, gpus }: { cores: number; gpus: number }): PowerCurve {
  const ofGpus = gpus > 0 ? `, and ${GPU.idle} to ${GPU.full} W for each of ${gpus} GPUs (a V100)` : "";
  return {
    watts: [CPU.idle, CPU.full].map((each) => cores * each + gpus * GPU.idle),
    quality: "estimated",
    isGeneric: true,
    source: `generic: ${CPU.idle} to ${CPU.full} W for each of ${cores} CPUs (Cloud Carbon Footprint's average)${ofGpus}`,
  };
}
