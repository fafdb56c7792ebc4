import type { Activity } from "@aws-sdk/client-auto-scaling";
import type { ProviderGroup } from "../../contracts/provider.ts";

// An activity has only prose, which does not always hold EC2's code.
const CODES: [code: string, wording: RegExp][] = [
  ["InsufficientInstanceCapacity", /do not have sufficient .*capacity|no Spot capacity/i],
  ["UnfulfillableCapacity", /Unable to fulfill capacity/i],
  ["VcpuLimitExceeded", /vCPU limit/i],
  ["InstanceLimitExceeded", /instance limit|quota allows for/i],
  ["MaxSpotInstanceCountExceeded", /Max spot instance count/i],
  ["SpotMaxPriceTooLow", /Spot request price/i],
  ["InsufficientFreeAddressesInSubnet", /free addresses/i],
];

/** The latest launch among these that failed. */
export function launchFailure(activities: Activity[]): ProviderGroup["failure"] {
  const failures = activities
    .filter(({ StatusCode }) => StatusCode === "Failed" || StatusCode === "Cancelled")
    .filter(
      ({ Description = "" }) => Description.startsWith("Launching") && !/into warm pool/i.test(Description),
    )
    .map(({ StartTime, EndTime, StatusMessage, Description }) => {
      const message = StatusMessage ?? Description ?? "";
      const known = CODES.find(([code, wording]) => message.includes(code) || wording.test(message));
      return { at: (EndTime ?? StartTime)?.getTime() ?? 0, code: known?.[0] ?? "LaunchFailed", message };
    });
  return failures.sort((a, b) => b.at - a.at)[0];
}
