import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { BerthError } from '../../protocol/errors.ts';
import type { ScaledImage } from '../../protocol/files.ts';

const TIMEOUT_MS = 40_000;
const MAX_REPLY_BYTES = 4 * 1024 * 1024;

export interface ScaleOptions {
  bundleDir: string;
  /** What an error calls the image. */
  name: string;
  signal?: AbortSignal;
}

/** Gives an image in a format and size that models accept. A child does the work, so its memory is given back. */
export function scaleImage(bytes: Buffer, { bundleDir, name, signal }: ScaleOptions): Promise<ScaledImage> {
  return new Promise((resolve, reject) => {
    const options = { signal, timeout: TIMEOUT_MS, killSignal: 'SIGKILL', maxBuffer: MAX_REPLY_BYTES } as const;
    const child = execFile(process.execPath, [join(bundleDir, 'scale-image.js')], options, (error, stdout, stderr) => {
      if (error?.signal) {
        return reject(new BerthError('E_TOO_LARGE', `Scaling ${name} ran out of time or memory. Make a smaller copy.`));
      }
      if (error) {
        const cause = /^\w*Error.*/m.exec(stderr)?.[0] ?? error.message;
        return reject(new BerthError('E_INTERNAL', `${name} could not be scaled: ${cause.slice(0, 300)}`));
      }
      const reply: ScaledImage | { problem: string } = JSON.parse(stdout);
      if (!('problem' in reply)) return resolve(reply);
      reject(
        new BerthError(
          'E_UNSUPPORTED',
          `${name} is not a readable PNG, JPEG, WebP, GIF, AVIF, TIFF or SVG image (${reply.problem.trim().slice(0, 200)}). read_bytes reads any file.`,
        ),
      );
    });
    // A child that dies early reports through its exit.
    child.stdin?.on('error', () => {}).end(bytes);
  });
}
