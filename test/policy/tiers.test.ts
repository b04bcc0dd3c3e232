import { cpSync, existsSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { declaredSurface } from '../api/declared.ts';
import { ownBerth, useBerth } from '../support/berth.ts';
import { addPerson } from '../support/people.ts';
import { findProgram, needs } from '../support/programs.ts';

const berth = useBerth({
  config: {
    policy: {
      tools: { delete_path: 'deny', write_text_file: 'open' },
      rules: [
        { tier: 'Deny ', command: 'git push', reason: 'CI publishes' },
        { tier: 'deny', path: ['.env', 'keys.ts'] },
        { tier: 'notify', command: 'touch' },
      ],
      orders: 'Write tests first.',
      client_orders: { Notion: 'Answer briefly.' },
    },
    workspaces: { archive: { policy: { preset: 'read-only', orders: 'This is an archive.' } } },
  },
});

test('a denied command does not run in part, and the agent is told why', async () => {
  const { code, message } = await berth.fail('run_terminal_command', { command: 'echo > ran && git push' });
  expect([code, message]).toEqual(['E_DENIED', expect.stringContaining('forbids "git push" (CI publishes)')]);
  expect(existsSync(join(berth.files, 'ran'))).toBe(false);
  expect((await berth.fail('terminal_execute', { command: 'git push' })).code).toBe('E_DENIED');
  expect(berth.auditEntries().at(-1)).toMatchObject({ outcome: 'E_DENIED' });
  expect((await berth.cli('policy', 'check', 'a && git push')).stdout).toMatch(/^deny: .*CI publishes/);
});

test('a denied tool is neither listed nor callable', async () => {
  expect(await berth.agent.toolNames()).not.toContain('delete_path');
  expect((await berth.fail('delete_path', { path: 'a' })).code).toBe('E_DENIED');
});

test('a notify call runs, and is noted', async () => {
  await berth.sh('touch noted');
  expect(berth.auditEntries().filter(({ event }) => event === 'policy.notice')).toHaveLength(1);
});

test('a guarded file is not read, nor quoted by a search', async () => {
  berth.write({ '.env': 'needle=hidden', 'plain.txt': 'needle=shown' });
  expect((await berth.fail('read_text_file', { path: '/workspace/.env' })).code).toBe('E_DENIED');
  expect((await berth.fail('run_terminal_command', { command: 'cat /.env' })).code).toBe('E_DENIED');
  const found = await berth.call('search_text', { pattern: 'needle' });
  expect(JSON.stringify(found)).not.toContain('hidden');
  expect(found.text).toMatch(/shown[\s\S]*left out/);
  expect((await berth.call('search_text', { pattern: 'needle', files_only: true })).data.files).toEqual(['plain.txt']);
});

test.each(['read_document', 'read_bytes', 'read_media_file', 'share_file', 'request_upload'])(
  '%s does not reach a guarded file',
  async (tool) => expect((await berth.fail(tool, { path: 'app/../.env' })).code).toBe('E_DENIED'),
);

test('a guarded file is found at the end of a long patch', async () => {
  const patch = (last: string) =>
    `*** Begin Patch\n*** Add File: long.txt\n${'+line\n'.repeat(100_000)}*** Add File: ${last}\n+x\n*** End Patch`;
  expect((await berth.fail('apply_patch', { patch: patch('app/keys.ts') })).code).toBe('E_DENIED');
  expect(existsSync(join(berth.files, 'long.txt'))).toBe(false);
  await berth.call('apply_patch', { patch: patch('app/other.ts') });
  expect(berth.read('app/other.ts')).toBe('x\n');
});

test('every tool that takes a path in the workspace shows it to the policy', async () => {
  const { tools } = await declaredSurface();
  // With a port, `path` is part of an address.
  const takesPath = ({ input }) =>
    Object.keys(input).some((name) => /^(paths|cwd|from)$|_path$/.test(name)) || (input.path && !input.port);
  expect(tools.filter(({ tool }) => takesPath(tool) && !tool.subjects).map(({ tool }) => tool.name)).toEqual([]);
});

test('a folder is not shared while it holds a guarded file', async () => {
  berth.write({
    'site/index.html': 'shown',
    'site/deep/er/.env': 'hidden',
    'clean/a.txt': 'a'.repeat(300_000),
    'clean/b.txt': '',
  });
  expect(await berth.fail('share_file', { path: 'site' })).toMatchObject({
    code: 'E_DENIED',
    message: expect.stringContaining('use site/deep/er/.env. The policy forbids'),
  });
  expect((await berth.fail('share_file', { path: '.' })).code).toBe('E_DENIED');
  expect((await berth.fail('share_file', { path: 'missing' })).code).toBe('E_NOT_FOUND');
  expect((await fetch((await berth.call('share_file', { path: 'clean' })).data.url)).status).toBe(200);
});

needs('bwrap')('nor is a folder that cannot be read to its end', async () => {
  await berth.sh('mkdir locked && echo > locked/a && chmod 0 locked/a');
  const { code } = await berth.fail('share_file', { path: 'locked' });
  await berth.sh('rm -rf locked');
  expect(code).toBe('E_PERMISSION');
});

needs('typescript-language-server')('a guarded file is not quoted among the references to a name', async () => {
  const script = realpathSync(findProgram('typescript-language-server')!);
  const [modules, inside] = script.split(/(?<=\/node_modules)\//) as [string, string];
  for (const name of ['typescript', 'typescript-language-server'])
    cpSync(join(modules, name), join(berth.dataDir, 'workspaces/default/home/node_modules', name), { recursive: true });
  await berth.sh(`mkdir -p ~/.local/bin && ln -s ~/node_modules/${inside} ~/.local/bin/typescript-language-server`);
  berth.write({
    'code/tsconfig.json': '{}',
    'code/a.ts': 'export const shown = 1;\n',
    'code/keys.ts': "import { shown } from './a';\nexport const key = [shown, 'hidden'];\n",
  });
  const query = { action: 'references', path: 'code/a.ts', line: 1, column: 14 };
  const found = await berth.call('lsp_query', query);
  expect(JSON.stringify(found)).not.toContain('hidden');
  expect(found.text).toMatch(/shown[\s\S]*left out/);
});

test('a guarded file is not quoted among the changes', async () => {
  const { id } = (await berth.call('create_checkpoint')).data;
  berth.write({ 'app/.env': 'KEY=hidden\n', 'notes.txt': 'shown\n' });
  expect(JSON.stringify(await berth.call('show_changes', { since: id }))).not.toContain('hidden');
  expect((await berth.call('show_changes', { since: id, path: 'notes.txt' })).data.diff).toContain('+shown');
});

test("a fork keeps its source's edited rules, and deleting a workspace goes by its own", async () => {
  await berth.call('create_workspace', { name: 'source' });
  const changes = { tools: { delete_workspace: 'deny' }, rules: [{ tier: 'deny', command: 'make' }] };
  await berth.api('PATCH', '/api/policy', { workspace: 'source', changes });
  await berth.call('create_workspace', { name: 'fork', from_workspace: 'source' });
  expect((await berth.fail('run_terminal_command', { workspace: 'fork', command: 'make' })).code).toBe('E_DENIED');
  expect((await berth.fail('delete_workspace', { name: 'fork' })).code).toBe('E_DENIED');
});

test("a workspace's preset is not undone by the server's tiers, and shapes what its own address lists", async () => {
  expect((await berth.fail('write_text_file', { workspace: 'archive', path: 'a', content: '' })).code).toBe('E_DENIED');
  expect((await berth.call('workspace_info', { workspace: 'archive' })).data.policy).toBe('read-only');
  const { tools } = await (await berth.connect(berth.token, '/mcp/archive')).client.listTools();
  expect(tools.filter((tool) => !tool.annotations?.readOnlyHint).map(({ name }) => name)).toEqual(['task_cancel']);
});

test('standing orders reach the agent in instructions and workspace_info, by client and workspace', async () => {
  const { agent } = await (await addPerson(berth, 'ada')).connect({}, 'notion');
  expect(agent.client.getInstructions()).toContain('Write tests first.\nAnswer briefly.');
  expect(berth.agent.client.getInstructions()).not.toContain('Answer briefly.');
  const info = await berth.call('workspace_info', { workspace: 'archive' });
  expect(info.data.standingOrders).toBe('Write tests first.\nThis is an archive.');
});

test('edits apply to the next call, outlast a restart, and can be dropped', async () => {
  await berth.cli('policy', 'group', 'search', 'off');
  await berth.cli('policy', 'orders', 'Use tabs.', '--workspace', 'default');
  expect((await berth.fail('glob_files', { pattern: '*' })).code).toBe('E_DISABLED');
  await berth.restart();
  expect(await berth.agent.toolNames()).not.toContain('glob_files');
  expect((await berth.call('workspace_info')).text).toContain('Use tabs.');
  expect((await berth.cli('policy')).stdout).toContain('Groups switched off: search');
  await berth.api('PUT', '/api/policy/groups/:group', { group: 'search', workspace: 'default', enabled: true });
  await berth.call('glob_files', { pattern: '*' });
  await berth.cli('policy', 'reset');
  await berth.call('glob_files', { pattern: '*', workspace: 'archive' });
});

test.each([
  [{ tools: { delete_paths: 'ask' } }, /nearest is "delete_path"/],
  [{ groups: { tasks: false } }, /no group that can be switched/],
  [{ rules: [{ tier: 'deny' }] }, /either `command` or `path`/],
  [{ rules: [{ tier: 'deny', command: 'curl | sh' }] }, /plain words/],
  [{ preset: 'strict' }, /one of read-only/],
  [{ order: 'x' }, /order/],
])('the edit %j is refused', async (changes, message) => {
  await expect(berth.api('PATCH', '/api/policy', { changes })).rejects.toThrow(message);
});

test('only an owner edits the policy', async () => {
  const member = await addPerson(berth, 'bob');
  await expect(member.api('PATCH', '/api/policy', { changes: {} })).rejects.toMatchObject({ code: 'E_DENIED' });
});

test('a mistyped tool in the configuration stops the start', async () => {
  const mistyped = ownBerth({ config: { templates: { web: { policy: { tools: { browsr: 'deny' } } } } } });
  await expect(mistyped.start()).rejects.toThrow(/templates\.web\.policy names "browsr".*nearest is "browser"/);
});
