import { createReadStream, createWriteStream } from 'node:fs';
import type { Readable, Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { constants, createGunzip, createGzip } from 'node:zlib';
import { runProgram } from '../../../lib/run-program.ts';
import type { PackResult, TarTarget } from '../../../lib/tar.ts';

/** Writes a tar archive to `output`, and ends it. */
export type Pack = (output: Writable) => Promise<PackResult>;

/** A folder of the server's own, such as the audit log. No agent writes there, so `tar` needs no sandbox. */
export function serverFolder(path: string): TarTarget {
  // The environment is fixed, so that TAR_OPTIONS has no effect and tar's messages are in English.
  const env = { PATH: process.env.PATH, LANG: 'C.UTF-8' };
  return { name: path, path, run: (run) => runProgram({ ...run, env, cwd: '/' }) };
}

export async function writeArchive(file: string, pack: Pack): Promise<PackResult> {
  const gzip = createGzip({ level: constants.Z_BEST_SPEED, chunkSize: 256 * 1024 });
  const [, result] = await Promise.all([
    pipeline(gzip, createWriteStream(file, { mode: 0o600, flush: true })),
    pack(gzip),
  ]);
  return result;
}

export async function readArchive(file: string, unpack: (archive: Readable) => Promise<void>): Promise<void> {
  const gunzip = createGunzip();
  // A read error also reaches `unpack`, through the stream.
  const reading = pipeline(createReadStream(file), gunzip).catch(() => {});
  try {
    await unpack(gunzip);
  } finally {
    gunzip.destroy();
    await reading;
  }
}
