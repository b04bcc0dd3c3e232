import { expect, test } from 'vitest';
import { ownBerth } from '../support/berth.ts';

test('the command line takes a workspace through its whole life', async () => {
  const berth = await ownBerth({
    config: { templates: { app: { description: 'The app', setup: 'touch ready' } } },
  }).open();
  await berth.api('POST', '/api/members', { name: 'ada', role: 'member' });
  const run = async (...args: string[]) => {
    const { exitCode, stdout, stderr } = await berth.cli('workspace', ...args);
    expect([exitCode, stderr]).toEqual([0, '']);
    return stdout;
  };
  expect(await run('templates')).toMatch(/app +- +The app/);
  const created = JSON.parse(await run('create', 'demo', '--template', 'app', '--ttl', '2h', '--json'));
  expect(await run('share', 'demo', 'ada')).toBe('Members of demo: owner, ada.\n');
  expect(await run()).toMatch(/demo +running +\d+ MB .* owner, ada +app/);
  expect(await run('unshare', 'demo', 'ada')).toBe('Members of demo: owner.\n');
  const extended = JSON.parse(await run('extend', 'demo', '1D', '--json'));
  expect(Date.parse(extended.expiresAt) - Date.parse(created.expiresAt)).toBe(86_400_000);
  expect(await run('stop', 'demo')).toContain('Stopped demo');
  expect(await run('delete', 'demo')).toContain('berth workspace recover demo');
  expect(await run('list', '--deleted')).toContain(created.id);
  await run('recover', 'demo', '--as', 'again');
  expect(await berth.sh('ls', { workspace: 'again' })).toBe('ready\n');
  await berth.call('delete_workspace', { name: 'again' });
  expect(await run('purge', 'again')).toBe('Removed again for good.\n');
});

test('it works with no server running, and says what is wrong', async () => {
  const berth = ownBerth({ config: { templates: { broken: { setup: 'echo why; false' } } } });
  const broken = await berth.cli('workspace', 'create', 'early', '--template', 'broken');
  expect(broken).toMatchObject({ exitCode: 1, stdout: expect.stringMatching(/Created early.*exit code 1.*why/s) });
  expect((await berth.cli('workspace', 'extend', 'early', 'soon')).stderr).toContain('such as 90m');
  await berth.open();
  await berth.call('list_files', { workspace: 'early' });
});
