import { randomBytes } from 'node:crypto';
import { createReadStream, createWriteStream, existsSync, readdirSync, renameSync, rmSync, statSync } from 'node:fs';
import { basename, join, posix, relative, resolve } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { urlOf } from '../../../client/api.ts';
import { type Connection, readReply } from '../../kernel/cli/connection.ts';
import { type OutputOptions, print } from '../../lib/cli/output.ts';
import { OperatorError } from '../../lib/operator-error.ts';
import type { Uploaded } from './upload.ts';

interface RemotePath {
  workspace: string;
  path: string;
}

interface Options extends OutputOptions {
  force?: boolean;
}

const ARCHIVE = '.tar.gz';

const routeOf = (remote: RemotePath): string => urlOf('/api/workspaces/:workspace/file', remote);

function parseRemotePath(typed: string): RemotePath | undefined {
  const [, workspace, path] = /^([\w-]*):(.*)$/s.exec(typed) ?? [];
  return workspace === undefined ? undefined : { workspace: workspace || 'default', path: path || '.' };
}

export function copy(connection: Connection, from: string, to: string, options: Options): Promise<void> {
  const [source, target] = [parseRemotePath(from), parseRemotePath(to)];
  if (source && !target) return copyOut(connection, source, to, options);
  if (target && !source) return copyIn(connection, from, target, options);
  throw new OperatorError('One of the two paths must be in a workspace, as in `berth cp data.csv default:data/`.');
}

/** A folder is told from a file by its download having no ETag. */
async function isFolder(connection: Connection, remote: RemotePath): Promise<boolean> {
  const response = (await connection.request('HEAD', routeOf(remote))).resume();
  return response.statusCode === 200 && !response.headers.etag;
}

async function copyIn(
  connection: Connection,
  from: string,
  { workspace, path }: RemotePath,
  options: Options,
): Promise<void> {
  if (from !== '-' && !existsSync(from)) throw new OperatorError(`There is no ${from}.`);
  const goesInside = from !== '-' && (path.endsWith('/') || (await isFolder(connection, { workspace, path })));
  const top = goesInside ? posix.join(path, basename(resolve(from))) : path;
  const entries =
    from !== '-' && statSync(from).isDirectory()
      ? readdirSync(from, { recursive: true, withFileTypes: true })
      : undefined;
  const pathsOf = (wanted: 'isFile' | 'isSymbolicLink'): string[] | undefined =>
    entries?.filter((entry) => entry[wanted]()).map((entry) => join(entry.parentPath, entry.name));
  const files: Uploaded[] = [];
  for (const file of pathsOf('isFile') ?? [from]) {
    const route = routeOf({ workspace, path: posix.join(top, relative(from, file)) });
    const body = file === '-' ? process.stdin : createReadStream(file);
    files.push((await readReply(await connection.request('PUT', route, body))) as Uploaded);
    if (!options.json) print(options, undefined, `${workspace}:${files.at(-1)?.path}`);
  }
  const skippedLinks = pathsOf('isSymbolicLink') ?? [];
  const skipped = skippedLinks.map((link) => `\nLeft out the symlink ${link}`).join('');
  print(options, { files, skippedLinks }, `Copied ${files.reduce((sum, { size }) => sum + size, 0)} bytes.${skipped}`);
}

/** The local name never comes from the reply, and an archive is not unpacked, because an agent controls both. */
async function copyOut(connection: Connection, source: RemotePath, to: string, options: Options): Promise<void> {
  const response = await connection.request('GET', routeOf(source));
  if (response.statusCode !== 200) await readReply(response);
  if (to === '-') return pipeline(response, process.stdout);
  const name =
    posix.basename(posix.resolve(`/${source.workspace}`, source.path)) + (response.headers.etag ? '' : ARCHIVE);
  const path = statSync(to, { throwIfNoEntry: false })?.isDirectory() ? join(to, name) : to;
  const draft = `${path}.${randomBytes(4).toString('hex')}.part`;
  try {
    if (existsSync(path) && !options.force) throw new OperatorError(`${path} exists. --force replaces it.`);
    await pipeline(response, createWriteStream(draft, { flags: 'wx' })).catch((error) => {
      throw new OperatorError(`${path} was not written: ${error.message}`);
    });
    renameSync(draft, path);
  } finally {
    response.destroy();
    rmSync(draft, { force: true });
  }
  const { size } = statSync(path);
  print(options, { path, size }, `Copied ${size} bytes to ${path}.`);
}
