import { Duplex } from 'node:stream';
import { SpentBuffers } from '../protocol/memory/spent-buffers.ts';

const COLLECT_SENT_EVERY_BYTES = 4 * 1024 * 1024;
const COLLECT_RECEIVED_EVERY_BYTES = 8 * 1024 * 1024;

/**
 * Node's HTTP/2 stops reading while it writes, so two peers that both send a lot wait on each other for ever.
 * This transport always reads. The streams' windows bound what it can come to hold.
 */
export function readingAhead(socket: Duplex): Duplex {
  const sent = new SpentBuffers(COLLECT_SENT_EVERY_BYTES);
  const received = new SpentBuffers(COLLECT_RECEIVED_EVERY_BYTES, 'full');
  const ahead = new Duplex({
    read(): void {},
    writev(chunks, done): void {
      socket.cork();
      for (const each of chunks) socket.write(each.chunk, each === chunks.at(-1) ? done : undefined);
      socket.uncork();
      for (const { chunk } of chunks) sent.add(chunk);
    },
    final: (done) => void socket.end(done),
    destroy(error, done): void {
      socket.destroy();
      done(error);
    },
  });
  socket.on('data', received.add).on('data', (chunk) => ahead.push(chunk));
  // Every failure ends in `close`.
  socket.on('error', () => {}).once('close', () => ahead.destroy());
  return ahead;
}
