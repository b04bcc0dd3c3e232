import { type ClientHttp2Stream, constants } from 'node:http2';

/**
 * The streams of one link that carry one call after another. A call has its stream to itself, so there are as many as
 * calls have run side by side. None is reset without cause: after a thousand quick resets, HTTP/2 hangs up.
 */
export class KeptStreams {
  private readonly idle: ClientHttp2Stream[] = [];

  constructor(private readonly open: () => ClientHttp2Stream) {}

  take(): ClientHttp2Stream {
    const kept = this.idle.pop();
    if (kept) return kept;
    const stream = this.open();
    // What arrives between calls must not be taken for the reply to the next.
    const dropIfIdle = (): void => {
      const place = this.idle.indexOf(stream);
      if (place < 0) return;
      this.idle.splice(place, 1);
      reset(stream);
    };
    return stream.on('data', dropIfIdle).on('end', dropIfIdle).on('close', dropIfIdle);
  }

  giveBack(stream: ClientHttp2Stream): void {
    if (stream.readable && stream.writable) this.idle.push(stream);
    else reset(stream);
  }
}

export function reset(stream: ClientHttp2Stream): void {
  stream.close(constants.NGHTTP2_CANCEL);
  stream.destroy();
}
