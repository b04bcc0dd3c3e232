import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ownBerth, useBerth } from '../support/berth.ts';

const PATIENCE = { timeout: 30_000 };
const env = { MIRROR: 'first', mirror: 'lower', OWN: 'shared' };
const workspaces = { default: { env: { OWN: 'own' } } };
const berth = useBerth({ config: { env, workspaces } });
const templates = async () => (await berth.api('GET', '/api/templates')).templates.map(({ name }) => name);

test("the top-level env is in every workspace, below the workspace's own", async () => {
  expect(await berth.sh('echo $MIRROR $mirror $OWN')).toBe('first lower own\n');
});

test('a changed template and env apply with no restart', async () => {
  berth.configure({ env: { MIRROR: 'second' }, workspaces, templates: { app: { setup: 'echo $MIRROR >made' } } });
  await expect.poll(templates, PATIENCE).toEqual(['app']);
  await berth.call('create_workspace', { name: 'made', template: 'app' });
  expect(await berth.sh('cat made', { workspace: 'made' })).toBe('second\n');
  expect(await berth.sh('echo $MIRROR')).toBe('second\n');
  expect(berth.output).not.toContain('after a restart');
}, 120_000);

test('a file that would not start the server changes nothing, and the log says why', async () => {
  berth.configure({ workspaces, templates: { other: { setpu: 'true' } } });
  await expect.poll(() => berth.output, PATIENCE).toMatch(/was not applied.*berth.yaml:\d+.*setpu/s);
  berth.configure({ workspaces, templates: { other: { policy: { tools: { run_termnal_command: 'deny' } } } } });
  await expect.poll(() => berth.output, PATIENCE).toContain('run_termnal_command');
  expect(await templates()).toEqual(['app']);
}, 120_000);

test('a change to another section is said to need a restart', async () => {
  berth.configure({ workspaces: { added: {} } });
  await expect.poll(() => berth.output, PATIENCE).toContain('The changes to workspaces apply after a restart');
}, 60_000);

test('a BERTH_CA_FILE that holds no whole certificate stops the start', async () => {
  const other = ownBerth({ env: { BERTH_CA_FILE: 'ca.pem' } });
  writeFileSync(join(other.dir, 'ca.pem'), '-----BEGIN CERTIFICATE-----\r\nAAAA\r\n-----END CERTIFICATE-----\r\n');
  await expect(other.start()).rejects.toThrow('must hold whole certificates in PEM form');
}, 60_000);
