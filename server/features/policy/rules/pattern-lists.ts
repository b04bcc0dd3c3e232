import type { Rule } from '../document.ts';

// People write several patterns on one line, as in `npm publish, rm -rf`. Read as one pattern, that matches nothing.

/** A line break, or a comma that ends a word. `cut -d, -f1` is one command, so no option may follow. */
const SEPARATOR = /\s*\n\s*|,(?:\s+(?![\s-])|$)/;

/** Hides the commas of a glob's `{a,b}` and `[,]`, which separate nothing. */
function withoutGroups(pattern: string): string {
  return pattern.replace(/\{[^{}]*\}|\[[^[\]]*\]/g, (group) => '_'.repeat(group.length));
}

function partsOf(pattern: string): string[] {
  if (!SEPARATOR.test(withoutGroups(pattern))) return [];
  // A glob that starts with `!` would match everything else.
  return pattern.split(SEPARATOR).filter((part) => part && !part.startsWith('!'));
}

/** The first of a rule's patterns that may be several. A comma within an option's value, as in `--only=a,b`, is not. */
export function listIn({ command = [], path = [], except = [] }: Rule): string | undefined {
  const mayBeList = (pattern: string): boolean => /[,\n]/.test(withoutGroups(pattern).replace(/=\S*[^\s,]|, +-/g, ''));
  return [...command, ...path, ...except].find(mayBeList);
}

/** A rule that restricts also matches each part of a list. One that permits is never widened by a guess. */
export function asMeant(rule: Rule): Rule {
  if (rule.tier === 'open' || !listIn(rule)) return rule;
  const widen = (patterns?: string[]): string[] | undefined => patterns?.flatMap((each) => [each, ...partsOf(each)]);
  return { ...rule, command: widen(rule.command), path: widen(rule.path) };
}

/** Says how Berth reads a rule that holds a list. */
export function listWarning(rule: Rule): string | undefined {
  const list = listIn(rule);
  if (!list) return undefined;
  const parts = rule.tier === 'open' || rule.except?.includes(list) ? [] : partsOf(list);
  const quoted = (text: string): string => `\`${text.replace(/\s+/g, ' ')}\``;
  return parts.length > 0
    ? `${quoted(list)} is read as ${parts.map(quoted).join(' and ')}. Write each as a pattern of its own.`
    : `${quoted(list)} is read as one pattern. If you mean several, write each as a pattern of its own.`;
}
