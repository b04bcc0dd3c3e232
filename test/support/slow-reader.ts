import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';

/** Several times what the link and the kernel hold, so that the sender is done while its last bytes still wait. */
export const MORE_THAN_BUFFERS = 24 * 2 ** 20;

export async function readSlowly(stream: Readable) {
  const chunks: Buffer[] = [];
  for await (const chunk of stream) {
    chunks.push(chunk);
    await sleep(4);
  }
  return Buffer.concat(chunks);
}
