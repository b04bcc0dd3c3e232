import { join } from 'node:path';
import { output } from '../engine/programs.ts';
import { PROJECT } from '../support/paths.ts';

export const CHART = join(PROJECT, 'deploy/helm');

/** `kubectl` and `helm`, on the cluster of one kubeconfig. */
export class Kubectl {
  readonly env: NodeJS.ProcessEnv;

  constructor(kubeconfig: string) {
    this.env = { ...process.env, KUBECONFIG: kubeconfig, KUBECACHEDIR: join(PROJECT, '.cache/test/kubectl') };
  }

  run(...args: string[]) {
    return output(['kubectl', ...args], { env: this.env });
  }

  async get(...args: string[]): Promise<any> {
    return JSON.parse(await this.run('get', '--output=json', ...args));
  }

  create(items: object[], ...args: string[]) {
    const input = JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
    return output(['kubectl', 'create', '--filename=-', ...args], { env: this.env, input });
  }

  helm(args: string[], values?: object) {
    return output(['helm', ...args, ...(values ? ['--values=-'] : [])], {
      env: this.env,
      input: JSON.stringify(values),
    });
  }

  /** Installs or upgrades the chart as a release that is named after its namespace. */
  install(name: string, values: object) {
    return this.helm(['upgrade', '--install', name, CHART, `--namespace=${name}`, '--create-namespace'], values);
  }
}
