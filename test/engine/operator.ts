import { expect, test } from 'vitest';
import { type Deployment, docker, PATIENCE } from './deployment.ts';

export function operator(deployment: Deployment) {
  test('`berth doctor` passes the engine, the image, the mounts and a real call', async () => {
    const report = await deployment.berth('doctor', '--json');
    const statuses = JSON.parse(report).findings.map(({ name, status }: any) => [name, status]);
    const image = deployment.rootless ? expect.stringMatching(/ok|warning/) : 'ok';
    expect(Object.fromEntries(statuses), report).toMatchObject({ engine: 'ok', image, mounts: 'ok', mcp: 'ok' });
  });

  test('a backup of the running server restores files and tokens', async () => {
    await deployment.agent.sh('echo then > dated; chmod 750 dated');
    await deployment.berth('backup', 'backups/first');
    await expect(deployment.berth('backup', 'elsewhere')).rejects.toThrow('a folder inside `backups`');
    await deployment.agent.sh('echo now > dated');
    await deployment.compose('stop', 'server');
    await deployment.compose('run', '--rm', '-T', 'server', 'restore', 'backups/first', '--force');
    await deployment.compose('up', '--detach', '--no-build', '--no-deps', 'server');
    await deployment.ready();
    expect(await deployment.agent.sh('cat dated; stat -c %a dated')).toBe('then\n750\n');
  });

  test('a restore whose archive fails while its job starts says why, and leaves the present data and no job', async () => {
    await deployment.agent.sh('echo precious > dated');
    await deployment.berth('backup', 'backups/broken');
    await deployment.asServer(`
      import { createHash } from 'node:crypto';
      import { readFileSync, statSync, truncateSync, writeFileSync } from 'node:fs';
      const [list, file] = ['manifest.json', 'data/workspaces/default/files.tar.gz'].map((name) => 'backups/broken/' + name);
      const bytes = statSync(file).size >> 1;
      truncateSync(file, bytes);
      const manifest = JSON.parse(readFileSync(list, 'utf8'));
      const sha256 = createHash('sha256').update(readFileSync(file)).digest('hex');
      Object.assign(manifest.parts.find(({ path }) => path === 'workspaces/default/files'), { bytes, sha256 });
      writeFileSync(list, JSON.stringify(manifest));`);
    await deployment.compose('stop', 'server');
    const restore = deployment.compose('run', '--rm', '-T', 'server', 'restore', 'backups/broken', '--force');
    const said = await restore.catch(String);
    await deployment.compose('up', '--detach', '--no-build', '--no-deps', 'server');
    await deployment.ready();
    expect(said).toMatch(/berth: .* could not be unpacked: unexpected end of file/);
    expect(await deployment.agent.sh('cat dated')).toBe('precious\n');
    await expect.poll(() => docker('ps', '--all', '--quiet', '--filter=label=berth.job=tar'), PATIENCE).toBe('');
  });
}
