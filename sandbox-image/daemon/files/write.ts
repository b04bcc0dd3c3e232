import { existsSync } from 'node:fs';
import { BerthError } from '../../protocol/errors.ts';
import { MAX_LOADED_BYTES, type RegularFile, requireSha256, sha256Of, withRegularFile } from './regular-file.ts';
import type { FileInput, FileOutput, FileServices } from './services.ts';
import { formatOfText, TextFormat, withoutBom } from './text/encoding.ts';
import { lineEndingOf } from './text/lines.ts';
import type { FileChange } from './writing/writer.ts';

type Input = FileInput<'files.write'>;

const HEAD_BYTES = 8192;

interface Prepared {
  bytes: Buffer;
  sha256?: string;
  basedOn?: FileChange['basedOn'];
}

export function writeText({ paths, writer }: FileServices, input: Input): Promise<FileOutput<'files.write'>> {
  if (/(^|\/)\.{0,2}$/.test(input.path)) {
    throw new BerthError(
      'E_IS_DIRECTORY',
      `"${input.path}" names a folder. Add the file's name, or use create_directory.`,
    );
  }
  const path = paths.resolve(input.path);
  const name = paths.display(path);
  return writer.locks.hold([path], async () => {
    const created = !existsSync(path);
    if (created) requireSha256(input.ifSha256, undefined, name);
    const { bytes, sha256, basedOn } = created
      ? encodeWhole(input.content, await TextFormat.fresh(input.content, input.encoding, name))
      : await withRegularFile(path, name, (file) => prepare(file, input));
    await writer.apply([{ path, content: bytes, append: input.append, basedOn }]);
    return { path: name, bytesWritten: bytes.length, sha256, created };
  });
}

async function prepare(file: RegularFile, input: Input): Promise<Prepared> {
  const isGuarded = input.ifSha256 !== undefined;
  const isWhole = isGuarded || (input.append && file.stats.size <= MAX_LOADED_BYTES);
  const old = await (isWhole ? file.readAll() : file.read(0, HEAD_BYTES));
  requireSha256(input.ifSha256, old, file.name);
  const prepared = await (input.append && old.length > 0
    ? addition(old, isWhole, input, file.name)
    : replacement(old, input, file.name));
  return { ...prepared, basedOn: isGuarded ? file.stats : undefined };
}

/** A file with a BOM keeps it, and its encoding, unless another is named: reading gave the text without it. */
async function replacement(old: Buffer, { content, encoding }: Input, name: string): Promise<Prepared> {
  const current = await TextFormat.of(old, undefined, name);
  const keeps = encoding === undefined && current.bom.length > 0;
  return encodeWhole(content, keeps ? current : await TextFormat.fresh(content, encoding, name));
}

/** Added text follows the file's own encoding and line endings. */
async function addition(old: Buffer, isWhole: boolean, { content, encoding }: Input, name: string): Promise<Prepared> {
  const format = await formatOfText(old, encoding, name);
  const isCrlf = lineEndingOf(isWhole ? format.decodeFile(old) : format.codec.decode(old)) === 'crlf';
  const bytes = format.encode(withoutBom(isCrlf ? content.replace(/\r?\n/g, '\r\n') : content));
  return { bytes, sha256: isWhole ? sha256Of(old, bytes) : undefined };
}

function encodeWhole(content: string, format: TextFormat): Prepared {
  const bytes = format.encodeFile(withoutBom(content));
  return { bytes, sha256: sha256Of(bytes) };
}
