import { writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ownBerth } from '../support/berth.ts';
import type { ServerOptions } from '../support/server.ts';

const BERTH_KUBERNETES = JSON.stringify({ namespace: 'a', image: 'b', serverImage: 'c' });
/** Nothing listens there. */
const NO_CLUSTER = {
  clusters: [{ name: 'none', cluster: { server: 'https://127.0.0.1:1' } }],
  contexts: [{ name: 'none', context: { cluster: 'none' } }],
  'current-context': 'none',
};

function onKubernetes({ env, config }: ServerOptions) {
  const berth = ownBerth({
    env: { BERTH_RUNTIME: 'kubernetes', BERTH_KUBERNETES, KUBECONFIG: 'cluster.json', ...env },
    config,
  });
  writeFileSync(join(berth.dir, 'cluster.json'), JSON.stringify(NO_CLUSTER));
  return berth;
}

test.each<[string, ServerOptions, RegExp]>([
  ['`root`', { config: { templates: { admin: { root: true } } } }, /templates\.admin\.root: .*an `image` of your own/],
  ['a folder', { config: { workspaces: { mine: { dir: join(tmpdir(), 'mine') } } } }, /mine\.dir: .*shares no disk/],
  ['no options', { env: { BERTH_KUBERNETES: undefined } }, /BERTH_KUBERNETES: .*deploy\/helm/],
  ['no cluster', { env: { KUBECONFIG: undefined } }, /KUBECONFIG: outside a cluster/],
])('the runtime refuses to start with %s, and says what to do', async (_name, options, message) => {
  await expect(onKubernetes(options).start()).rejects.toThrow(message);
});

test('another runtime does not load the client library, and has nothing to rebuild', async () => {
  const hook =
    'export const resolve = (name, _, next) => name.startsWith("@kubernetes") ? process.exit(9) : next(name)';
  const NODE_OPTIONS = `--no-warnings --experimental-loader=data:text/javascript,${encodeURIComponent(hook)}`;
  await expect(onKubernetes({ env: { NODE_OPTIONS } }).start()).rejects.toThrow();
  const berth = await ownBerth({ env: { NODE_OPTIONS } }).open();
  expect((await berth.cli('checkpoint', 'rebuild')).stderr).toContain('has not lost its disk');
});
