import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Berth } from '../support/berth.ts';
import type { Kubectl } from './kubectl.ts';

const ONLY_FOR_THE_POD = ['BERTH_HOST', 'BERTH_PORT', 'BERTH_DATA_DIR'];

/** Gives a server on this machine the variables, the configuration and the account of a release's own. */
export async function configureAsRelease(berth: Berth, admin: Kubectl, release: string) {
  const namespace = `--namespace=${release}`;
  const [{ env }] = (await admin.get('deploy', release, namespace)).spec.template.spec.containers;
  for (const { name, value } of env) if (!ONLY_FOR_THE_POD.includes(name)) berth.env[name] = value;

  berth.env.BERTH_CONFIG = join(berth.dir, 'berth.yaml');
  writeFileSync(berth.env.BERTH_CONFIG, (await admin.get('configmap', release, namespace)).data['berth.yaml']);

  const config = JSON.parse(await admin.run('config', 'view', '--minify', '--flatten', '--output=json'));
  config.users[0].user = { token: await admin.run('create', 'token', release, namespace, '--duration=6h') };
  berth.env.KUBECONFIG = join(berth.dir, 'kubeconfig');
  writeFileSync(berth.env.KUBECONFIG, JSON.stringify(config));
}
