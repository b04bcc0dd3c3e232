import { copyFileSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { output } from '../../engine/programs.ts';
import { API_ADDRESS, type ControlPlane } from '../../kubernetes/control-plane.ts';
import { PROJECT } from '../../support/paths.ts';

/** Makes the disk that changes with each run: the kubelet, this machine's Node, and what the server's image has in /app. */
export async function makeBerthDisk(cache: string, plane: ControlPlane) {
  const tree = join(cache, 'berth');
  rmSync(tree, { recursive: true, force: true });
  for (const folder of ['app', 'local/bin']) mkdirSync(join(tree, folder), { recursive: true });
  const installed = await output(['npm', 'ls', '--omit=dev', '--all', '--parseable'], { cwd: PROJECT });
  const packages = installed.split('\n').map((path) => relative(PROJECT, path));
  const outermost = packages.filter((path) => path.lastIndexOf('node_modules') === 0);
  await output(['cp', '-a', '--parents', 'package.json', 'dist', ...outermost, join(tree, 'app')], { cwd: PROJECT });
  const copies = {
    'local/bin/node': process.execPath,
    'local/bin/berth': join(PROJECT, 'deploy/berth.sh'),
    kubelet: await output(['sh', '-c', 'command -v kubelet']),
    'init.sh': join(import.meta.dirname, 'init.sh'),
    'authority.crt': plane.certificate,
  };
  for (const [name, source] of Object.entries(copies)) copyFileSync(source, join(tree, name));
  writeFileSync(join(tree, 'kubeconfig'), plane.configFor(plane.token, `https://${API_ADDRESS}`, 'authority.crt'));
  await output(['chmod', '-R', 'a+rX', tree]);
  await output(['chmod', 'a+x', join(tree, 'local/bin/berth')]);
  await output(['mke2fs', '-q', '-F', '-t', 'ext4', '-O', '^has_journal', '-d', tree, `${tree}.img`, '4G']);
  rmSync(tree, { recursive: true });
}
