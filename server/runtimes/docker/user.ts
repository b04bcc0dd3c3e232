import { chmod, lstat, mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Logger } from 'pino';
import { accountFiles } from '../accounts.ts';
import type { PlacedSpec } from '../folders/layout.ts';
import type { Host } from './host.ts';
import type { RunDockerJob } from './jobs.ts';
import type { VolumeNames } from './volumes.ts';

export interface User {
  uid: number;
  gid: number;
}

export const ROOT: User = { uid: 0, gid: 0 };
/** Who a workspace is when the operator is root, or when its files are on volumes. */
export const UNPRIVILEGED: User = { uid: 1000, gid: 1000 };

/** The account in a container whose files are the operator's on the host. */
export function operatorIn(host: Host): User {
  if (host.rootless) return ROOT;
  return { uid: process.getuid?.() ?? UNPRIVILEGED.uid, gid: process.getgid?.() ?? UNPRIVILEGED.gid };
}

/** Chooses the user of a workspace without root, and makes its storage that user's. */
export async function userFor(
  spec: PlacedSpec,
  host: Host,
  volumes: VolumeNames | undefined,
  runJob: RunDockerJob,
  log: Logger,
): Promise<User> {
  const operator = operatorIn(host);
  const isHostsRoot = operator.uid === 0 && !host.rootless;
  if (!volumes && !isHostsRoot) return operator;
  let user = volumes && !spec.dir ? UNPRIVILEGED : operator;
  if (user === operator && isHostsRoot) {
    const owner = spec.dir ? await ownerOf(spec.dir, runJob) : await lstat(spec.folders.files);
    user = owner.uid === 0 ? UNPRIVILEGED : { uid: owner.uid, gid: owner.gid };
  }
  const parts: (keyof PlacedSpec['folders'])[] = [];
  for (const part of spec.dir ? (['home', 'state'] as const) : (['files', 'home', 'state'] as const))
    if (volumes || (await lstat(spec.folders[part])).uid !== user.uid) parts.push(part);
  if (parts.length === 0) return user;
  const places = Object.fromEntries(parts.map((part) => [part, (volumes ?? spec.folders)[part]]));
  const command = ['chown', '-R', '-h', `${user.uid}:${user.gid}`, ...parts];
  const job = volumes ? { folders: {}, volumes: places } : { folders: places };
  const { exitCode, stderr } = await runJob({ ...job, writable: true, command });
  if (exitCode !== 0) log.warn({ stderr }, "A workspace's folders could not be given to its user");
  return user;
}

/** A job looks, since the keeper cannot see a folder of the operator's. */
async function ownerOf(dir: string, runJob: RunDockerJob): Promise<User> {
  const { stdout } = await runJob({ folders: { dir }, writable: false, command: ['stat', '-c', '%u %g', 'dir'] });
  const [uid = 0, gid = 0] = stdout.split(' ').map(Number);
  return { uid, gid };
}

/** Writes `passwd` and `group` for the user, and gives each by its path in the container. */
export async function writeAccounts(runtimeDir: string, { uid, gid }: User): Promise<Record<string, string>> {
  const folder = join(runtimeDir, 'accounts');
  await rm(folder, { recursive: true, force: true });
  await mkdir(folder);
  const mounts: Record<string, string> = {};
  for (const [name, text] of Object.entries(accountFiles(uid, gid))) {
    const file = join(folder, name);
    await writeFile(file, text);
    await chmod(file, 0o644);
    mounts[`/etc/${name}`] = file;
  }
  return mounts;
}
