import { distance } from "fastest-levenshtein";

const LONGEST_TYPO = 100;
const MOST_LISTED = 40;

/** The remedy for an unknown name: the nearest known one, or all of them when none is near. */
export function suggest(name: string, known: readonly string[]): string {
  if (known.length === 0) return "none is defined";
  const typed = name.slice(0, LONGEST_TYPO).toLowerCase();
  const score = (candidate: string): number => {
    const lower = candidate.toLowerCase();
    const related = typed.length > 2 && (lower.startsWith(typed) || typed.startsWith(lower));
    const edits = distance(typed, lower);
    return related ? Math.min(edits, 2) : edits;
  };
  const nearest = known.reduce((best, candidate) => (score(candidate) < score(best) ? candidate : best));
  if (score(nearest) <= Math.max(2, typed.length * 0.45)) return `did you mean "${nearest}"?`;
  return `use one of: ${known.slice(0, MOST_LISTED).join(", ")}`;
}
