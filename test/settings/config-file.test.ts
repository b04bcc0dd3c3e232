import fc from 'fast-check';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { load, refusal } from './support.ts';

const FILE = 'config/berth.yaml';
const RUNS = { seed: 3, numRuns: 150 };

test('a file as people save and type it gives what a clean one does', () => {
  const typed = fc.record({
    name: fc.constantFrom('docs', 'Docs'),
    full_access: fc.constantFrom<unknown>(true, 'TRUE', 'yes'),
    network: fc.constantFrom('none', 'NONE', ' none '),
    memory_mb: fc.constantFrom<unknown>(512, '512'),
    indent: fc.integer({ min: 1, max: 8 }),
    collectionStyle: fc.constantFrom('block' as const, 'flow' as const),
    lead: fc.constantFrom('', '\ufeff', '---\n', '\ufeff# note\n\n'),
    ending: fc.constantFrom('\n', '\r\n', '  \n', '\n\n'),
  });
  const clean = load({ [FILE]: 'workspaces: {docs: {full_access: true, network: none, limits: {memory_mb: 512}}}' });
  expect(clean.workspaces.docs).toMatchObject({ full_access: true, network: 'none', limits: { memory_mb: 512 } });
  fc.assert(
    fc.property(typed, ({ name, full_access, network, memory_mb, lead, ending, ...style }) => {
      const text = stringify({ workspaces: { [name]: { full_access, network, limits: { memory_mb } } } }, style);
      expect(load({ [FILE]: (lead + text).replaceAll('\n', ending) })).toEqual(clean);
    }),
    RUNS,
  );
});

test('any text loads, or is refused with the name of the file', () => {
  const unit = fc.constantFrom(...'a1 \n\t:-[]{}"*&!|?', 'workspaces:', '\n  ', '\n    ', 'env: ', '<<: ', '__proto__');
  fc.assert(
    fc.property(fc.string({ unit, maxLength: 15 }), (text) => {
      const message = refusal({ [FILE]: text });
      if (message) expect(message).toContain('berth.yaml');
    }),
    { ...RUNS, numRuns: 500 },
  );
});

test.each([
  ['    netwrok: none', 'workspaces.docs.netwrok: there is no such setting. The nearest is network.'],
  ['    network: open', 'workspaces.docs.network: expected one of'],
  ['    limits: {memory_mb: 4GB}', 'workspaces.docs.limits.memory_mb: expected a whole number'],
  ['    secrets: KEY', 'workspaces.docs.secrets: expected a list'],
  ['    idle_minutes:', 'workspaces.docs.idle_minutes: expected a number'],
  ['    env: {A: }', 'workspaces.docs.env.A: expected text'],
  ['    env: {A: [1]}', 'workspaces.docs.env.A: expected text'],
  ['    image: *latest', 'a value that starts with * needs quotes'],
  ['\tnetwork: none', 'Tabs are not allowed'],
  ['  other:\u00a0{}', 'this line has a no-break space'],
  ['  docs:', 'this name is given twice'],
  ['  Docs:', 'this name is given twice'],
  ['workspace: {}', 'workspace: there is no such setting. The nearest is workspaces.'],
])('%j is refused by name and line', (line, words) => {
  expect(refusal({ [FILE]: `# note\r\nworkspaces:\r\n  docs:\r\n${line}\r\n` })).toContain(`berth.yaml:4: ${words}`);
});

test('a version number keeps its digits, and an empty file or section is no setting', () => {
  const { workspaces } = load({ [FILE]: 'workspaces: {a: {env: {PYTHON: 3.10, CODE: 007, ON: TRUE, on: 1}}}' });
  expect(workspaces.a?.env).toEqual({ PYTHON: '3.10', CODE: '007', ON: 'TRUE', on: '1' });
  for (const text of ['', '# note', 'workspaces:\n#  a:']) expect(load({ [FILE]: text })).toEqual(load({}));
});

test('a configuration file that is named but absent, or misnamed, stops the start', () => {
  expect(refusal({}, { BERTH_CONFIG: 'none.yaml' })).toContain('BERTH_CONFIG: there is no file');
  expect(refusal({ 'config/berth.yml': '' })).toContain('rename it');
});
