import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { PROJECT } from '../../test/support/paths.ts';
import type { Run } from '../support/run.ts';

const DISK_MB = { data: 64, workspace: 4 };

/** Runs the cases in a namespace of their own, the only place where the two small disks exist. */
export async function fullDisk(run: Run): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), 'berth-disks-'));
  const disks = Object.entries(DISK_MB).flatMap(([name, megabytes]) => {
    mkdirSync(join(folder, name));
    return ['--size', `${megabytes * 2 ** 20}`, '--tmpfs', join(folder, name)];
  });
  const namespace = ['--unshare-user', '--unshare-net', '--dev-bind', '/', '/'];
  const program = [process.execPath, '--import', 'tsx', fileURLToPath(new URL('inside.entry.ts', import.meta.url))];
  const child = spawn('bwrap', [...namespace, ...disks, ...program, folder, JSON.stringify(run.options)], {
    cwd: PROJECT,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  let errors = '';
  child.stderr.on('data', (text) => {
    errors = (errors + text).slice(-1000);
  });
  createInterface(child.stdout).on('line', (line) => {
    const text: string = JSON.parse(line);
    if (text.startsWith('FAULT ')) run.fault(text.slice('FAULT '.length));
    else run.note(text);
  });
  const [exitCode] = await once(child, 'close').finally(() => rmSync(folder, { recursive: true }));
  if (exitCode !== 0) run.fault(`The cases ended with ${exitCode}: ${errors}`);
}
