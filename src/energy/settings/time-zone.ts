import { readBy } from "../../formats/fields.ts";
import { Zone } from "../../time/zone.ts";

export const timeZone = readBy<Zone>((typed) => {
  try {
    return { value: new Zone(typed) };
  } catch {
    return { error: `"${typed}" is not a time zone; write it like Europe/Kyiv or UTC` };
  }
});
