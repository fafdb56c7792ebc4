/** From `dcmi power reading`. While it is deactivated, a BMC prints 0 or its last value. */
export function dcmiWatts(output: string): number | undefined {
  if (/Power reading state is:\s*deactivated/.test(output)) return undefined;
  const watts = /Instantaneous power reading:\s*(\d+) Watts/.exec(output)?.[1];
  return watts === undefined ? undefined : Number(watts);
}

/** From `-c sdr list` or `-c sdr get`, which put no quotes around a name with a comma. */
export function wattSensors(output: string): { name: string; watts: number }[] {
  return [...output.matchAll(/^(.+),(\d+(?:\.\d+)?),Watts,(?!ns)/gm)].map(([, name = "", value]) => ({
    name,
    watts: Number(value),
  }));
}

/** From `-c sdr get`. Such a sensor shows no unit either. */
export function hasNoReading(output: string): boolean {
  return /,ns(,|$)/m.test(output);
}
