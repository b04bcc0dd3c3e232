import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseDevcontainer } from '../../sandbox-image/daemon/devcontainer/parse.ts';
import { BerthError } from '../../sandbox-image/protocol/errors.ts';
import { permitsImage } from '../../server/kernel/settings/images.ts';

const parse = (file: unknown) =>
  parseDevcontainer(typeof file === 'string' ? file : JSON.stringify(file), { folder: '/workspace', env: { A: 'a' } });
const variable = (reference: string) => `\${${reference}}`;

test.each([
  ['localEnv:HOME', ''],
  ['localEnv:URL:http://x:1', 'http://x:1'],
  ['env:HOME', ''],
  ['containerEnv:A:b', 'a'],
  ['containerEnv:constructor', ''],
  ['localWorkspaceFolderBasename', 'workspace'],
  ['HOME', variable('HOME')],
  ['HOME:-/root', variable('HOME:-/root')],
])('the variable %s stands for "%s"', (reference, value) => {
  expect(parse({ remoteEnv: { X: variable(reference) } }).env).toEqual({ X: value });
});

test.each([
  ['[]', 'it holds no object'],
  ['', 'line 1 is not valid JSON'],
  ['['.repeat(100_000), 'nests more than 50 deep'],
  [{ onCreateCommand: 3 }, 'onCreateCommand is wrong'],
  [{ containerEnv: { 'A B': 'x' } }, 'containerEnv.A B is wrong'],
  [
    { containerEnv: { B: 'b'.repeat(9000) }, remoteEnv: { C: variable('containerEnv:B').repeat(9000) } },
    'more than 256',
  ],
])('bad file %# is refused with its cause', (file, cause) => {
  expect(() => parse(file)).toThrow(cause);
});

test('a list of words reaches its program as it is', () => {
  const word = fc.string({ unit: fc.constantFrom(...' \n\\\'"`$()*;#~é') });
  fc.assert(
    fc.property(fc.array(word, { minLength: 1 }), (words) => {
      const [{ command }] = parse({ onCreateCommand: ['printf', '%s\\0', ...words] }).onCreate;
      expect(execFileSync('bash', ['-c', command], { encoding: 'utf8' }).split('\0').slice(0, -1)).toEqual(words);
    }),
    { seed: 1, numRuns: 25 },
  );
});

test('any value of any property is read, or refused with a message', () => {
  const name = fc.constantFrom('image', 'containerEnv', 'remoteEnv', 'postStartCommand', '__proto__', 'build');
  fc.assert(
    fc.property(name, fc.json(), (key, value) => {
      try {
        parse(`{"${key}": ${value},}`);
      } catch (error) {
        expect(error).toBeInstanceOf(BerthError);
      }
    }),
    { seed: 1, numRuns: 500 },
  );
});

test.each([
  ['node:22', true],
  ['node:5000/other', false],
  ['example.com/team/dev:1', true],
  ['example.com/team/../other', false],
  ['example.com/team-of-strangers/dev', false],
  ['own', true],
  ['own:2', false],
])('the image %s is permitted: %s', (image, isPermitted) => {
  const settings = { images: ['node:*', 'example.com/team/*'], workspaces: {}, templates: { a: { image: 'own' } } };
  expect(permitsImage(image, settings)).toBe(isPermitted);
});
