import assert from 'node:assert/strict';
import { createTwoFilesPatch } from 'diff';
import fc from 'fast-check';
import { applyHunks } from '../../sandbox-image/daemon/files/text/hunks.ts';
import { parsePatch } from '../../sandbox-image/protocol/patch/parse.ts';
import { law, type Parser, unlessRefused } from './parser.ts';

const HEADERS = [
  '--- a/f\n+++ b/f\n',
  '--- ',
  '+++ ',
  'diff --git ',
  'a/f b/f\n',
  '/dev/null',
  'rename from ',
  'rename to ',
];
const ENVELOPE = [
  'Begin Patch\n',
  'End Patch\n',
  'Update File: f\n',
  'Add File: ',
  'Delete File: ',
  'Move to: ',
  'End of File\n',
];
const HUNKS = [
  '@@ -1 +1 @@\n',
  '@@ -0,0 +1,2 @@\n',
  '@@\n',
  '@@ ',
  '-',
  '+',
  ' a\n',
  '-a\n',
  '+b\n',
  '\\ No newline\n',
];
const FILE = 'a\n'.repeat(2000);

/** Lines of a file that look like parts of a patch. */
const line = fc.constantFrom(
  'a',
  'b',
  '',
  ' ',
  '-- a/f',
  '++ b/f',
  '@@ -1 +1 @@',
  '*** End Patch',
  '\\',
  'diff --git',
  'é',
);
const text = fc
  .tuple(fc.array(line, { minLength: 1, maxLength: 20 }), fc.constantFrom('\n', ''))
  .map(([lines, ending]) => lines.join('\n') + ending);
const change = fc
  .record({ before: text, after: text, context: fc.nat(3) })
  .filter(({ before, after }) => before !== after)
  .map(({ before, after, context }) => {
    return { before, after, patch: createTwoFilesPatch('a/f', 'b/f', before, after, '', '', { context }) };
  });

function apply(patch: string, before: string): string {
  return parsePatch(patch).reduce((file, { hunks }) => applyHunks(file, hunks, 'f'), before);
}

export const patches: Parser = {
  tokens: [
    ...[...HEADERS, ...HUNKS, ...ENVELOPE.map((marker) => `*** ${marker}`), 'new file mode 100755\n'],
    ...['\n', '\r\n', ' ', '\t', '"', '\\', '\\303', '9', ',', 'a/', ' b/', '*'],
  ],
  longest: 2 ** 20,
  parse: (patch) => apply(patch, FILE),
  laws: {
    "another library's diff applies exactly": law(change, ({ before, after, patch }) =>
      assert.equal(apply(patch, before), after),
    ),
    'a patch with a piece cut out applies or is refused': law(
      fc.tuple(change, fc.nat(200), fc.nat(20)),
      ([{ before, patch }, at, length]) =>
        void unlessRefused(() => apply(patch.slice(0, at) + patch.slice(at + length), before)),
    ),
  },
};
