import { chmodSync, existsSync, mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { SANDBOX } from '../../../../sandbox-image/protocol/layout.ts';
import { installBundle } from '../../bundle.ts';
import { INSTALLED, PARTS, USER_ID, VOLUME } from './layout.ts';

/** `whoami`, `ssh` and many libraries fail for a uid with no name. */
const ACCOUNTS = {
  passwd: [
    `${SANDBOX.user}:x:${USER_ID}:${USER_ID}::${SANDBOX.home}:/bin/bash`,
    'root:x:0:0::/root:/usr/sbin/nologin',
    'nobody:x:65534:65534::/nonexistent:/usr/sbin/nologin',
  ],
  group: [`${SANDBOX.user}:x:${USER_ID}:`, 'root:x:0:', 'tty:x:5:', 'nogroup:x:65534:'],
};

/** Makes what the workspace's container mounts. */
export function install(): void {
  // The kubelet would make missing folders as root, and git refuses a repository in a folder of another user's.
  for (const folder of PARTS.map((part) => join(VOLUME, part)).filter((each) => !existsSync(each))) {
    mkdirSync(folder);
    // This drops the set-group-id bit that it inherits from the volume.
    chmodSync(folder, 0o755);
  }
  for (const [name, lines] of Object.entries(ACCOUNTS)) writeFileSync(join(INSTALLED, name), `${lines.join('\n')}\n`);
  const bundle = join(INSTALLED, 'bundle');
  if (!existsSync(bundle)) renameSync(installBundle(INSTALLED, 'copy').dir, bundle);
}
