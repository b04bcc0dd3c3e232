import { expect, onTestFinished, test } from 'vitest';
import { runtimeFeatures } from '../runtimes/features.ts';
import { type Installation, SECOND } from './installation.ts';

export function features(berth: Installation) {
  const call = (name: string, args: Record<string, unknown> = {}) => berth.agent.call(name, args);
  const sh = (command: string, workspace?: string) => berth.agent.sh(command, { workspace });

  runtimeFeatures(berth, async () => {
    if (!process.env.GUEST_SWITCHES) return 'default';
    // An emulated Chromium takes minutes to start. Only on its own node does the server's clock slow down with it.
    const name = 'browsing';
    await berth.createAwayFrom(SECOND, { name });
    onTestFinished(async () => void (await call('delete_workspace', { name })));
    return name;
  });

  test('an idle workspace gives its pod back, and wakes with its files', async () => {
    await sh('echo kept | tee ~/kept > kept; chmod 600 kept', 'drowsy');
    await expect.poll(() => berth.names('pods')).not.toContain('named-drowsy');
    expect(await sh('cat kept ~/kept; stat -c %a kept', 'drowsy')).toBe('kept\nkept\n600\n');
  });

  test('a pool hands over a pod that already runs, with a copy of one set-up', async () => {
    const setup = 'echo $RANDOM$RANDOM | tee ~/.toolrc > log';
    await berth.api('PUT', '/api/templates/app', { setup, pool: 1 });
    const template = async () => (await berth.api('GET', '/api/managed-templates')).templates[0];
    await expect.poll(template).toMatchObject({ pool: { ready: 1 } });
    const waiting = await berth.names('pods');
    await call('create_workspace', { name: 'pooled', template: 'app' });
    await berth.api('DELETE', '/api/templates/app');
    expect(waiting).toContain((await berth.podOf('pooled')).metadata.name);
    expect(await sh('cat log ~/.toolrc', 'pooled')).toMatch(/^(\d+\n)\1$/);
    await call('delete_workspace', { name: 'pooled' });
  });

  test('an image that cannot be pulled is named', async () => {
    const { text } = await berth.agent.fail('list_background_processes', { workspace: 'unpullable' });
    expect(text).toContain('The image localhost:1/no-such-image:1 cannot be pulled');
  });
}
