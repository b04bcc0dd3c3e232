import { existsSync, rmdirSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Runtime, SandboxSpec } from './runtime.ts';

const existing = (folders: Record<string, string>): Record<string, string> =>
  Object.fromEntries(Object.entries(folders).filter(([, folder]) => existsSync(folder)));

/** The slash makes a program enter the folder even where the runtime presents it as a link. */
const operands = (folders: Record<string, string>): string[] => Object.keys(folders).map((name) => `${name}/`);

/** The bytes that a workspace's files and home folder take. The trash and process logs have bounds of their own. */
export async function measureFolders(runtime: Runtime, spec: SandboxSpec, signal?: AbortSignal): Promise<number> {
  const folders = existing({ files: spec.folders.files, home: spec.folders.home });
  if (Object.keys(folders).length === 0) return 0;
  const command = ['du', '-skc', ...operands(folders)];
  // A file that vanishes or cannot be read makes `du` fail, and it still prints the total of the rest.
  const { stdout, stderr } = await runtime.runJob({ folders, writable: false, command, signal });
  const kilobytes = /^(\d+)\ttotal$/m.exec(stdout)?.[1];
  if (!kilobytes) throw new Error(`du gave no total: ${stderr.slice(0, 500)}`);
  return Number(kilobytes) * 1024;
}

/** Removes the folders of a disposable workspace that has stopped. Safe to repeat. */
export async function removeFolders(runtime: Runtime, spec: SandboxSpec): Promise<void> {
  const folders = existing(spec.folders);
  if (Object.keys(folders).length > 0) {
    // Module caches are often read-only.
    const script = 'chmod -R u+rwX "$@"; find "$@" -mindepth 1 -delete';
    const command = ['sh', '-c', script, 'sh', ...operands(folders)];
    const { exitCode, stderr } = await runtime.runJob({ folders, writable: true, command });
    if (exitCode !== 0) throw new Error(`A workspace's files could not be removed: ${stderr.slice(0, 500)}`);
  }
  // Each is empty now or this fails, so the server never walks a workspace's files.
  for (const folder of Object.values(folders)) rmdirSync(folder);
  rmSync(dirname(spec.runtimeDir), { recursive: true, force: true });
}
