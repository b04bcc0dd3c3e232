import { chmod, mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { SANDBOX } from '../../../sandbox-image/protocol/layout.ts';
import type { Host } from './host.ts';

export interface User {
  uid: number;
  gid: number;
}

const ROOT: User = { uid: 0, gid: 0 };
/** Who a workspace is when the operator is root. */
export const UNPRIVILEGED: User = { uid: 1000, gid: 1000 };

/** The account in a container whose files are the operator's on the host. */
export function operatorIn(host: Host): User {
  if (host.rootless) return ROOT;
  return { uid: process.getuid?.() ?? UNPRIVILEGED.uid, gid: process.getgid?.() ?? UNPRIVILEGED.gid };
}

/** Writes `passwd` and `group` for the user, since `whoami`, `ssh` and many libraries fail for a uid with no name. */
export async function writeAccounts(runtimeDir: string, { uid, gid }: User): Promise<Record<string, string>> {
  const accounts = {
    passwd: [
      `${SANDBOX.user}:x:${uid}:${gid}::${SANDBOX.home}:/bin/bash`,
      'root:x:0:0::/root:/usr/sbin/nologin',
      'nobody:x:65534:65534::/nonexistent:/usr/sbin/nologin',
    ],
    group: [`${SANDBOX.user}:x:${gid}:`, 'root:x:0:', 'tty:x:5:', 'nogroup:x:65534:'],
  };
  const folder = join(runtimeDir, 'accounts');
  await rm(folder, { recursive: true, force: true });
  await mkdir(folder);
  const mounts: Record<string, string> = {};
  for (const [name, lines] of Object.entries(accounts)) {
    const file = join(folder, name);
    await writeFile(file, `${lines.join('\n')}\n`);
    await chmod(file, 0o644);
    mounts[`/etc/${name}`] = file;
  }
  return mounts;
}
