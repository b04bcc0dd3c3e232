import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { AGENT_INSTRUCTIONS } from '../../server/features/connect/agent-instructions.ts';
import { CLIENT_NAMES, CLIENTS } from '../../server/features/connect/clients.ts';
import { Agent } from '../support/agent.ts';
import { useBerth } from '../support/berth.ts';
import { PROJECT } from '../support/paths.ts';
import { addPerson } from '../support/people.ts';

const berth = useBerth({ config: { workspaces: { docs: {} } } });

test('what is printed for Notion connects, and comes with a warning while the URL is private', async () => {
  const { stdout } = await berth.cli('connect', 'Notion');
  const agent = await Agent.connect(/URL +(\S+)/.exec(stdout)![1]!, /Token +(\S+)/.exec(stdout)![1]!);
  expect(await agent.sh('echo hi')).toBe('hi\n');
  expect(stdout).toContain('needs a public HTTPS address');
});

test("Cursor's JSON parses, and with --workspace reaches that workspace alone", async () => {
  const { stdout } = await berth.cli('connect', 'cursor', '--workspace', 'docs');
  const { url, headers } = JSON.parse(/\{.*\}/s.exec(stdout)![0]).mcpServers.berth;
  const agent = await Agent.connect(url, headers.Authorization.replace('Bearer ', ''));
  expect((await agent.call('workspace_info')).data.name).toBe('docs');
  expect((await agent.fail('workspace_info', { workspace: 'default' })).code).toBe('E_DENIED');
});

test.each(CLIENT_NAMES)('%s gets the URL, and a token only if it takes one', async (client) => {
  const { steps, token } = await berth.api('POST', '/api/connect', { client });
  expect(steps.join()).toContain(`${berth.url}/mcp`);
  expect(token !== undefined && steps.join().includes(token.secret)).toBe(CLIENTS[client].takesToken);
  expect((await berth.api('POST', '/api/connect', { client, newToken: false })).token).toBeUndefined();
});

test("a viewer's token has a viewer's rights", async () => {
  const viewer = await addPerson(berth, 'reader', 'viewer');
  const { token } = await viewer.api('POST', '/api/connect', { client: 'cursor' });
  const tools = await (await berth.connect(token.secret)).toolNames();
  expect(tools).toContain('read_text_file');
  expect(tools).not.toContain('run_terminal_command');
});

test('an unknown client is a usage error that lists the known ones', async () => {
  expect(await berth.cli('connect', 'x')).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('chatgpt') });
});

test('the instructions name real tools, and the manual has the same text', async () => {
  const tools = await berth.agent.toolNames();
  for (const name of AGENT_INSTRUCTIONS.match(/\b[a-z]+(_[a-z]+)+\b/g)!) expect(tools).toContain(name);
  const { stdout } = await berth.cli('connect', 'notion', '--instructions');
  expect(readFileSync(join(PROJECT, 'docs/start/clients.md'), 'utf8')).toContain(stdout);
  expect(stdout).toContain('workspace_info');
});
