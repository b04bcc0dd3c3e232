import { expect, test } from 'vitest';
import type { Deployment } from './deployment.ts';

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
}
