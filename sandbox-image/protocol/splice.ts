import type { Duplex } from 'node:stream';

/** Joins an HTTP/2 stream to a socket. Each direction ends by itself. A failure on either side ends both. */
export function splice(stream: Duplex, socket: Duplex): void {
  socket.on('error', (error) => stream.destroy(error));
  if (stream.destroyed) return void socket.destroy();
  if (socket.destroyed) return void stream.destroy();
  // A reset stream does not close by itself while a write to it is held up.
  stream.once('aborted', () => stream.destroy());
  // What the stream had already handed over is still delivered, unless it was cut off.
  stream.once('close', () => (stream.readableEnded && socket.readableEnded ? socket.end() : socket.destroy()));
  stream.pipe(socket).pipe(stream);
}
