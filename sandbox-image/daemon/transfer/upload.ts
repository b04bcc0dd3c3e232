import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import type { Duplex } from 'node:stream';
import { BerthError } from '../../protocol/errors.ts';
import type { UploadOutcome } from '../../protocol/transfer.ts';
import type { DaemonContext } from '../context.ts';
import { Trash } from '../files/trash.ts';
import { explainSystemError } from '../system-errors.ts';

/** The file appears whole or not at all. It is not locked meanwhile, since an upload can take hours. */
export async function receiveUpload(
  { paths, writer, stateDir }: DaemonContext,
  path: string,
  endMark: Buffer,
  stream: Duplex,
): Promise<void> {
  const name = paths.display(path);
  const hash = createHash('sha256');
  let size = 0;
  let replacedCopy: string | undefined;

  async function* content(): AsyncGenerator<Buffer> {
    for await (const chunk of upToMark(stream.iterator({ destroyOnReturn: false }), endMark)) {
      hash.update(chunk);
      size += chunk.length;
      yield chunk;
    }
    if (existsSync(path)) replacedCopy = await keepReplaced(new Trash(stateDir), path, name);
  }

  let outcome: UploadOutcome;
  try {
    await writer.apply([{ path, content: content() }]);
    outcome = { path: name, size, sha256: hash.digest('hex'), replacedCopy };
  } catch (error) {
    const { code, message } = explainSystemError(error, name);
    outcome = { code, message };
  }
  stream.resume().end(JSON.stringify(outcome));
}

/** All but the mark, with which the bytes must end. */
export async function* upToMark(chunks: AsyncIterable<Buffer>, mark: Buffer): AsyncGenerator<Buffer> {
  let held: Buffer = Buffer.alloc(0);
  for await (const chunk of chunks) {
    // Only a chunk that is shorter than the mark has to be copied.
    const kept = Math.min(held.length, Math.max(0, mark.length - chunk.length));
    yield held.subarray(0, held.length - kept);
    held = kept > 0 ? Buffer.concat([held.subarray(-kept), chunk]) : chunk;
  }
  if (!held.subarray(-mark.length).equals(mark)) {
    throw new BerthError('E_CONFLICT', 'The upload broke off. Nothing was written.');
  }
  yield held.subarray(0, -mark.length);
}

/** No checkpoint comes before an upload, so what it replaces goes to the trash. */
async function keepReplaced(trash: Trash, path: string, name: string): Promise<string | undefined> {
  const [copy] = await trash.keepCopies([{ path, name }]).catch(({ code }) => {
    throw new BerthError(
      code,
      `${name} exists, and the trash cannot hold it. Delete it first, or upload to another path.`,
    );
  });
  return copy;
}
