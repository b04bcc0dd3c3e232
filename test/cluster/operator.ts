import { expect, test } from 'vitest';
import type { Installation } from './installation.ts';

export function operator(berth: Installation) {
  test('`berth doctor` passes the rights, the admission, the fence and a real call', async () => {
    const report = await berth.berth('doctor', '--json');
    const statuses = JSON.parse(report).findings.map(({ name, status }: any) => [name, status]);
    expect(Object.fromEntries(statuses), report).toMatchObject({
      cluster: 'ok',
      admission: 'ok',
      fence: 'ok',
      mcp: 'ok',
    });
  });

  test('a backup of the running server restores files and tokens, and keeps the volume that it replaced', async () => {
    // Each part of each volume takes a pod, so the other tests' volumes go first.
    await berth.kubectl.run(
      'delete',
      'pods,pvc',
      '--selector=berth.workspace,berth.workspace!=default',
      berth.inWorkspaces,
    );
    await berth.agent.sh('echo then | tee ~/dated > dated; chmod 750 dated');
    await berth.berth('backup', 'backups/first');
    await berth.agent.sh('echo now | tee ~/dated > dated');
    await berth.whileStopped(() => berth.berth('restore', 'backups/first', '--force'));
    expect(await berth.agent.sh('cat dated ~/dated; stat -c %a dated')).toBe('then\nthen\n750\n');
    expect((await berth.names('pvc')).filter((name) => name.startsWith('named-default'))).toHaveLength(2);
  });
}
