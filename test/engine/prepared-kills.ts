import { expect, test, vi } from 'vitest';
import type { TemplateView } from '../../server/features/templates/views.ts';
import { type Deployment, PATIENCE } from './deployment.ts';

/** The checksums come last, in the home folder, so a part of a build or of a copy cannot pass for a whole one. */
const SETUP = `set -e; mkdir node_modules; head -c 400K /dev/urandom | split -b 2K - node_modules/
sleep "\${PAUSE:-0}"; sha256sum node_modules/* > ~/sums`;

const TEMPLATE = 'killed';

/** No other template may be prepared while these run. */
export function preparedKills(deployment: Deployment) {
  const create = (name: string) => deployment.agent.call('create_workspace', { name, template: TEMPLATE });
  const set = (...options: string[]) => deployment.berth('template', 'set', TEMPLATE, ...options);
  const listed = async () => JSON.parse(await deployment.berth('workspace', 'list', '--json'));
  const containers = async () =>
    (await deployment.workspaceContainers()).map(({ Config }) => Config.Labels['berth.workspace']);
  /** Fails unless the workspace is whole and unused. */
  const claim = (workspace: string) => deployment.agent.sh('sha256sum --quiet -c ~/sums && mkdir used', { workspace });

  function until(holds: (view: TemplateView) => unknown) {
    return vi.waitUntil(async () => {
      const views: TemplateView[] = JSON.parse(await deployment.berth('template', 'list', '--json'));
      const view = views.find(({ name }) => name === TEMPLATE);
      return holds(view!) ? view : undefined;
    }, PATIENCE) as Promise<TemplateView>;
  }

  async function purge(...names: string[]) {
    for (const name of names) {
      await deployment.agent.call('delete_workspace', { name });
      await deployment.berth('workspace', 'purge', name);
    }
  }

  async function killServer() {
    await deployment.compose('kill', 'server');
    await deployment.restartServer();
  }

  test('a kill during a build, a copy and a hand-over leaves only whole workspaces, each with a copy of its own', async () => {
    await set('--setup', SETUP, '--pool', '1');
    const { goodBuild } = await until(({ pool, latestBuild }) => pool.ready === 1 || latestBuild?.failure);
    expect(goodBuild).toMatchObject({ state: 'ready' });
    await set('--env', 'PAUSE=3600');
    await until(({ latestBuild }) => latestBuild?.state === 'running');
    await killServer();
    expect((await until(({ latestBuild }) => latestBuild?.state === 'running')).goodBuild).toEqual(goodBuild);
    await set('--env', '');
    await until((view) => view.pool.ready === 1 && view.goodBuild?.id !== goodBuild?.id);

    const names = ['a', 'b', 'c'];
    const creations = names.map((name) => create(name).then(() => name));
    const settled = Promise.allSettled(creations);
    await Promise.any(creations);
    await killServer();
    const acknowledged = (await settled).flatMap((each) => (each.status === 'fulfilled' ? each.value : []));
    const left = (await listed()).map(({ name }) => name).filter((name: string) => names.includes(name));
    expect(left).toEqual(expect.arrayContaining(acknowledged));
    for (const name of left) await claim(name);
    await purge(...left);
  });

  test('a removed template leaves no container and no folder', async () => {
    await deployment.berth('template', 'remove', TEMPLATE);
    const deleted = JSON.parse(await deployment.berth('workspace', 'list', '--deleted', '--json'));
    const known = [...(await listed()), ...deleted].map(({ id }) => id);
    await vi.waitFor(async () => {
      const folders = (await deployment.onHost('ls data/workspaces')).split('\n');
      expect([...(await containers()), ...folders].filter((id) => id.startsWith('ws_') && !known.includes(id))).toEqual(
        [],
      );
    }, PATIENCE);
  });
}
