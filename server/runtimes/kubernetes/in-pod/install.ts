import { chmodSync, existsSync, mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { accountFiles } from '../../accounts.ts';
import { installBundle } from '../../bundle.ts';
import { INSTALLED, PARTS, USER_ID, VOLUME } from './layout.ts';

/** Makes what the workspace's container mounts. */
export function install(): void {
  // The kubelet would make missing folders as root, and git refuses a repository in a folder of another user's.
  for (const folder of PARTS.map((part) => join(VOLUME, part)).filter((each) => !existsSync(each))) {
    mkdirSync(folder);
    // This drops the set-group-id bit that it inherits from the volume.
    chmodSync(folder, 0o755);
  }
  for (const [name, text] of Object.entries(accountFiles(USER_ID, USER_ID))) writeFileSync(join(INSTALLED, name), text);
  const bundle = join(INSTALLED, 'bundle');
  if (!existsSync(bundle)) renameSync(installBundle(INSTALLED, 'copy').dir, bundle);
}
