import { type Document, isMap, isNode, isPair, isScalar, isSeq, LineCounter, parseDocument, visit } from 'yaml';
import type { z } from 'zod';
import { checkSettings, refuse } from '../../lib/settings/problems.ts';
import { sectionsSchema } from './schema.ts';

/**
 * Replaces the YAML library's messages for these errors, which mention its API or quote the file and any secret in it.
 */
const SYNTAX_ERRORS: Record<string, string> = {
  MULTIPLE_DOCS: 'expected one document: remove this `---`',
  TAG_RESOLVE_FAILED: 'a value that starts with ! needs quotes',
  UNEXPECTED_TOKEN: 'this is not valid YAML here. Check the indentation, and put quotes around text with signs in it.',
  BAD_DQ_ESCAPE: 'a backslash needs single quotes around its value',
};

const PASTING_MISTAKES: [RegExp, string][] = [
  [/\u00a0/, 'this line has a no-break space, as copying from a web page leaves. Type its spaces again.'],
  [/^\s*```/, 'remove the ``` lines around the settings'],
];

export function parseConfig(text: string, file: string): z.output<typeof sectionsSchema> {
  const lineCounter = new LineCounter();
  const place = (offset: number): string => `${file}:${lineCounter.linePos(offset).line}`;
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true, uniqueKeys: false });
  // Only the first error is reported, because later ones mostly follow from it.
  const [error] = [...document.errors, ...document.warnings];
  if (error) {
    const line = text.split('\n')[lineCounter.linePos(error.pos[0]).line - 1] ?? '';
    const pasted = PASTING_MISTAKES.find(([pattern]) => pattern.test(line))?.[1];
    refuse([`${place(error.pos[0])}: ${pasted ?? SYNTAX_ERRORS[error.code] ?? error.message}`]);
  }

  visit(document, {
    Map(_key, { items }, ancestors) {
      // Names in a section may not differ only in case: they are lower-cased, so one would silently replace the other.
      // Variables may, as `http_proxy` and `HTTP_PROXY` do.
      const parent = ancestors.at(-1);
      const isSection = ancestors.filter(isMap).length === 1 && !(isPair(parent) && String(parent.key) === 'env');
      const seen = new Set<string>();
      for (const { key } of items) {
        const name = isSection ? String(key).trim().toLowerCase() : String(key);
        if (seen.has(name) && isNode(key))
          refuse([`${place(key.range?.[0] ?? 0)}: this name is given twice. Remove one of the two.`]);
        seen.add(name);
      }
    },
    Scalar(_key, node) {
      // Values keep the text as written, so that in `env` 3.10 does not become 3.1. Number and flag settings accept
      // text.
      const isConverted = typeof node.value === 'number' || typeof node.value === 'boolean';
      if (isConverted && String(node.value) !== node.source) node.value = node.source;
    },
    Alias(_key, node) {
      if (!node.resolve(document)) refuse([`${place(node.range?.[0] ?? 0)}: a value that starts with * needs quotes`]);
    },
  });
  const { contents } = document;
  // A section whose lines are all commented out counts as absent.
  if (isMap(contents)) contents.items = contents.items.filter(({ value }) => !isScalar(value) || value.value !== null);
  return checkSettings(sectionsSchema, plainValue(document, file), (path) => place(offsetOf(document, path)));
}

function plainValue(document: Document, file: string): unknown {
  try {
    return document.toJS() ?? {};
  } catch {
    return refuse([`${file}: its aliases repeat too much, or \`<<\` merges something that is not a map.`]);
  }
}

/** Where the setting is written, or else the nearest thing around it that is. */
function offsetOf(document: Document, path: PropertyKey[]): number {
  let node: unknown = document.contents;
  let offset = document.contents?.range?.[0] ?? 0;
  for (const step of path) {
    const isNamed = (key: unknown): boolean => String(key).toLowerCase() === String(step).toLowerCase();
    const pair = isMap(node) ? node.items.find(({ key }) => isNamed(key)) : undefined;
    const item = isSeq(node) ? node.items[Number(step)] : undefined;
    const start = pair?.key ?? item;
    if (!isNode(start)) break;
    offset = start.range?.[0] ?? offset;
    node = pair ? pair.value : item;
  }
  return offset;
}
