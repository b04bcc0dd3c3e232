import type { Duplex } from 'node:stream';

/**
 * Makes an HTTP/2 stream safe as the socket of an HTTP request. Such a request ends its batch of writes with an empty
 * one, at which Node 20 frees the batch's strings before they are sent, and sends stray memory in their place.
 */
export function unbatched<Stream extends Duplex>(stream: Stream): Stream {
  stream._writev = undefined;
  return stream;
}
