import { expect, test } from 'vitest';
import { ruleSchema } from '../../server/features/policy/document.ts';
import { asMeant, listIn } from '../../server/features/policy/rules/pattern-lists.ts';
import { useBerth } from '../support/berth.ts';

const berth = useBerth({ config: { policy: { rules: [{ tier: 'deny', command: 'npm publish, rm -rf' }] } } });
const tierOf = async (command: string) => (await berth.api('GET', '/api/policy/check', { command })).tier;

test('a configured or stored rule that holds a list is kept, applied and pointed out', async () => {
  await berth.api('PATCH', '/api/policy', { changes: { rules: [{ tier: 'ask', command: 'git push, make' }] } });
  await berth.restart();
  await berth.api('PATCH', '/api/policy', { addRules: [{ tier: 'notify', command: 'id' }] });
  const tiers = await Promise.all(['npm publish', 'rm -rf x', 'make', 'id', 'npm test'].map(tierOf));
  expect(tiers).toEqual(['deny', 'deny', 'ask', 'notify', 'open']);
  expect(berth.output).toContain('`git push, make` is read as `git push` and `make`');
  expect((await berth.api('GET', '/api/policy')).edited.rules[0]?.command).toEqual(['git push, make']);
});

test('commands that run at once keep each other’s changes', async () => {
  await berth.api('PATCH', '/api/policy', { set: { groups: { browser: false, search: false } } });
  await Promise.all([
    berth.cli('policy', 'tool', 'list_files', 'ask'),
    berth.cli('policy', 'tool', 'glob_files', 'deny'),
    berth.cli('policy', 'group', 'browser', 'default'),
  ]);
  const { tools, groups } = (await berth.api('GET', '/api/policy')).edited;
  expect([tools, groups]).toEqual([{ list_files: 'ask', glob_files: 'deny' }, { search: false }]);
});

test.each([
  [{ command: 'rm -rf, npm publish,' }, true],
  [{ command: 'npm publish,rm -rf' }, true],
  [{ command: 'npm publish\r\nrm -rf' }, true],
  [{ command: 'git', except: 'git log, git status' }, true],
  [{ path: '.env, secrets/' }, true],
  [{ command: 'cut -d, -f1' }, false],
  [{ command: 'cargo build --features=a,b' }, false],
  [{ path: '*.{pem,key}' }, false],
])('whether %j may hold a list: %s', (rule, isList) => {
  expect(listIn(ruleSchema.parse({ tier: 'deny', ...rule })) !== undefined).toBe(isList);
});

test('a list never widens what a rule permits', () => {
  const opening = ruleSchema.parse({ tier: 'open', command: 'ls, rm' });
  expect(asMeant(opening)).toEqual(opening);
  expect(asMeant(ruleSchema.parse({ tier: 'deny', command: 'git', except: 'a, git' })).except).toEqual(['a, git']);
});
