import { randomBytes } from 'node:crypto';
import { createReadStream, createWriteStream, existsSync, readdirSync, renameSync, rmSync, statSync } from 'node:fs';
import { basename, join, posix, relative, resolve } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { type Control, readReply, withControl } from '../../kernel/cli/control.ts';
import { type OutputOptions, print } from '../../lib/cli/output.ts';
import { OperatorError } from '../../lib/operator-error.ts';
import type { Uploaded } from './upload.ts';

interface Place {
  workspace: string;
  path: string;
}

interface Options extends OutputOptions {
  force?: boolean;
}

const ARCHIVE = '.tar.gz';

const routeOf = ({ workspace, path }: Place): string =>
  `/api/workspaces/${workspace}/file?${new URLSearchParams({ path })}`;

function placeOf(typed: string): Place | undefined {
  const [, workspace, path] = /^([\w-]*):(.*)$/s.exec(typed) ?? [];
  return workspace === undefined ? undefined : { workspace: workspace || 'default', path: path || '.' };
}

export function copy(from: string, to: string, options: Options): Promise<void> {
  const [source, target] = [placeOf(from), placeOf(to)];
  if (source && !target) return withControl((control) => copyOut(control, source, to, options));
  if (target && !source) return withControl((control) => copyIn(control, from, target, options));
  throw new OperatorError('One of the two paths must be in a workspace, as in `berth cp data.csv default:data/`.');
}

/** Only a file's download has an ETag. */
async function isFolder(control: Control, place: Place): Promise<boolean> {
  const response = (await control.request('HEAD', routeOf(place))).resume();
  return response.statusCode === 200 && !response.headers.etag;
}

async function copyIn(control: Control, from: string, { workspace, path }: Place, options: Options): Promise<void> {
  if (from !== '-' && !existsSync(from)) throw new OperatorError(`There is no ${from}.`);
  const goesInside = from !== '-' && (path.endsWith('/') || (await isFolder(control, { workspace, path })));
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
    files.push(await readReply<Uploaded>(await control.request('PUT', route, {}, body)));
    if (!options.json) print(options, undefined, `${workspace}:${files.at(-1)?.path}`);
  }
  const skippedLinks = pathsOf('isSymbolicLink') ?? [];
  const skipped = skippedLinks.map((link) => `\nLeft out the symlink ${link}`).join('');
  print(options, { files, skippedLinks }, `Copied ${files.reduce((sum, { size }) => sum + size, 0)} bytes.${skipped}`);
}

/** The local name never comes from the workspace, and an archive is not unpacked: an agent chose what is in it. */
async function copyOut(control: Control, source: Place, to: string, options: Options): Promise<void> {
  const response = await control.request('GET', routeOf(source));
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
