import { closest } from 'fastest-levenshtein';

/** The known name that a mistyped one most likely meant. */
export function nearestName(typed: string, known: string[]): string | undefined {
  const name = typed.slice(0, 100);
  const lowered = name.toLowerCase();
  const containing = known.filter(
    (each) => lowered.includes(each.toLowerCase()) || each.toLowerCase().includes(lowered),
  );
  return known.length > 0 ? closest(name, containing.length > 0 ? containing : known) : undefined;
}
