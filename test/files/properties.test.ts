import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { applyPatch, createTwoFilesPatch, structuredPatch } from 'diff';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { describeChange } from '../../sandbox-image/daemon/files/text/diff.ts';
import { applyHunks } from '../../sandbox-image/daemon/files/text/hunks.ts';
import { replaceIn } from '../../sandbox-image/daemon/files/text/replace.ts';
import { WorkspacePaths } from '../../sandbox-image/daemon/paths.ts';
import { BerthError } from '../../sandbox-image/protocol/errors.ts';
import { parsePatch } from '../../sandbox-image/protocol/patch/parse.ts';

const RUNS = { seed: 2, numRuns: 1000 };
const joined = (parts: string[], separator = '', maxLength = 14) =>
  fc.array(fc.constantFrom(...parts), { maxLength, size: 'max' }).map((chosen) => chosen.join(separator));
const lf = (text) => text.replaceAll('\r\n', '\n');
const crlf = (text) => text.replaceAll('\n', '\r\n');
const fileText = joined(['a', 'b', '', ' ', '-- x', '++ y', '@@ z', '\\', '*** End Patch', 'é'], '\n');
const applied = (text, patch) => applyHunks(text, parsePatch(patch)[0].hunks, 'f');

test('whatever path is accepted, a write to it lands inside the workspace', () => {
  const outer = realpathSync(mkdtempSync(join(tmpdir(), 'berth-paths-')));
  onTestFinished(() => rmSync(outer, { recursive: true }));
  const root = join(outer, 'root');
  mkdirSync(join(root, 'dir'), { recursive: true });
  const links = { up: '..', in: 'dir', self: '.', dangling: '../root-two', loop: 'loop', 'dir/up': '..' };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(root, name));
  const paths = new WorkspacePaths(root);
  const names = ['..', '.', '', 'dir', 'up', 'in', 'self', 'dangling', 'loop', 'root', 'root-two', 'new', 'workspace'];
  let accepted = 0;
  fc.assert(
    fc.property(joined(names, '/', 5), (typed) => {
      let path: string;
      try {
        path = paths.resolve(`${typed}/file`);
      } catch (error) {
        return void expect((error as BerthError).code).toMatch(/^E_(OUTSIDE_WORKSPACE|INVALID_PATH)$/);
      }
      expect(path.startsWith(`${root}/`)).toBe(true);
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, '');
      expect(realpathSync(path)).toBe(path);
      expect(paths.resolve(paths.display(path))).toBe(path);
      accepted++;
    }),
    RUNS,
  );
  expect(accepted).toBeGreaterThan(100);
});

test('an edit changes no byte outside its match, whatever the line endings', () => {
  const piece = joined(['a', 'b', '\n', '\r\n', '$&', '😀']);
  fc.assert(
    fc.property(piece, piece, piece, piece, (head, inner, tail, replacement) => {
      const edit = { oldString: lf(`<${inner}>`), newString: `<${replacement}>`, occurrences: 1 };
      const text = `${head}<${inner}>${tail}`;
      const result = replaceIn(text, edit, 'f');
      expect(result.startsWith(`${head}<`) && result.endsWith(`>${tail}`)).toBe(true);
      expect(lf(result)).toBe(lf(`${head}<${replacement}>${tail}`));
      expect(replaceIn(text, { ...edit, newString: edit.oldString }, 'f')).toBe(text);
    }),
    RUNS,
  );
});

test('replacing every occurrence in a CRLF file gives the CRLF form of the LF result', () => {
  const piece = (most) => joined(['a', 'b', '\n'], '', most);
  fc.assert(
    fc.property(piece(30), piece(3), piece(4), (text, oldString, newString) => {
      const parts = text.split(oldString);
      fc.pre(oldString !== '' && parts.length > 2 && text.includes('\n'));
      const edit = { oldString, newString, occurrences: parts.length - 1 };
      expect(replaceIn(crlf(text), edit, 'f')).toBe(crlf(parts.join(newString)));
    }),
    RUNS,
  );
});

test("an edit's diff turns the old text into the new", async () => {
  await fc.assert(
    fc.asyncProperty(fileText, fileText, fileText, fileText, async (head, old, fresh, tail) => {
      fc.pre(old !== fresh);
      const { diff } = await describeChange('f', head + old + tail, head + fresh + tail);
      expect(applyPatch(head + old + tail, diff)).toBe(head + fresh + tail);
    }),
    RUNS,
  );
});

test('a unified diff of any two texts turns the one into the other, in LF and CRLF files', () => {
  fc.assert(
    fc.property(fileText, fileText, fc.nat(3), (before, after, context) => {
      fc.pre(before !== after);
      const patch = createTwoFilesPatch('a/f', 'b/f', before, after, '', '', { context });
      expect(applied(before, patch)).toBe(after);
      if (before.includes('\n')) expect(applied(crlf(before), patch)).toBe(crlf(after));
    }),
    RUNS,
  );
});

test('a Begin Patch block turns one text of distinct lines into another', () => {
  const lines = fc.uniqueArray(fc.nat(25), { minLength: 1, size: 'medium' });
  const text = lines.map((numbers) => numbers.map((number) => `${'-+@* '[number % 5]}${number}\n`).join(''));
  fc.assert(
    fc.property(text, text, (before, after) => {
      fc.pre(before !== after);
      const { hunks } = structuredPatch('f', 'f', before, after, '', '', { context: 1 });
      const body = hunks.map((hunk) => `@@\n${hunk.lines.join('\n')}\n`).join('');
      expect(applied(before, `*** Begin Patch\n*** Update File: f\n${body}*** End Patch`)).toBe(after);
    }),
    RUNS,
  );
});

test('any jumble of patch lines applies or is refused with a coded error', () => {
  const headers = [
    '--- a/f\n+++ b/f',
    'diff --git a/f b/f',
    '--- /dev/null',
    '+++ ',
    '*** Update File: f',
    '*** Add File: f',
  ];
  const rest = ['@@', '@@ -1,2 +1 @@', '@@ -9,0 +1 @@', '@@ a', ' a', '-a', '+b', '', '\\', 'x', '*** End of File'];
  fc.assert(
    fc.property(joined([...headers, ...rest, ...rest], '\n', 6), fc.boolean(), (body, isEnvelope) => {
      const patch = isEnvelope ? `*** Begin Patch\n${headers[4]}\n${body}\n*** End Patch` : `${headers[0]}\n${body}`;
      try {
        expect(applied('a\nb\n', patch)).toBeTypeOf('string');
      } catch (error) {
        expect(error).toBeInstanceOf(BerthError);
      }
    }),
    RUNS,
  );
});
