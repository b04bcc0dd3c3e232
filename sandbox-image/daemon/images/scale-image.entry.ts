import { buffer } from 'node:stream/consumers';
import sharp, { type Sharp } from 'sharp';
import { messageOf } from '../../protocol/errors.ts';
import type { ScaledImage } from '../../protocol/files.ts';

/** Models scale anything larger down to about this themselves. */
const MAX_EDGE = 1568;
/** One megabyte as base64, the least that a client is known to accept. */
const MAX_BYTES = 750_000;
const ACCEPTED_FORMATS = ['png', 'jpeg', 'webp', 'gif'];

async function scale(original: Buffer): Promise<ScaledImage> {
  const open = (): Sharp => sharp(original, { autoOrient: true, failOn: 'error' });
  const { format, autoOrient, orientation = 1, pages = 1 } = await open().metadata();
  const describe = (bytes: Buffer, type: string, size: { width: number; height: number }): ScaledImage => ({
    mimeType: `image/${type}` as ScaledImage['mimeType'],
    base64: bytes.toString('base64'),
    width: size.width,
    height: size.height,
    originalWidth: autoOrient.width,
    originalHeight: autoOrient.height,
  });

  const fits = original.length <= MAX_BYTES && Math.max(autoOrient.width, autoOrient.height) <= MAX_EDGE;
  if (fits && ACCEPTED_FORMATS.includes(format) && orientation === 1 && pages === 1) {
    // A damaged image would fail the model's whole request, so it is decoded even when it passes unchanged.
    await open().raw().toBuffer();
    return describe(original, format, autoOrient);
  }

  const within = (edge: number): Sharp => open().resize(edge, edge, { fit: 'inside', withoutEnlargement: true });
  if (format !== 'jpeg') {
    const { data, info } = await within(MAX_EDGE).png().toBuffer({ resolveWithObject: true });
    if (data.length <= MAX_BYTES) return describe(data, 'png', info);
  }
  for (let edge = MAX_EDGE; ; edge = Math.round(edge * 0.75)) {
    const photo = within(edge).flatten({ background: 'white' }).jpeg({ quality: 80 });
    const { data, info } = await photo.toBuffer({ resolveWithObject: true });
    if (data.length <= MAX_BYTES) return describe(data, 'jpeg', info);
  }
}

const reply = await scale(await buffer(process.stdin)).catch((error) => ({ problem: messageOf(error) }));
process.stdout.write(JSON.stringify(reply));
