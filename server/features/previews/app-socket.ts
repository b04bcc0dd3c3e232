import { Duplex } from 'node:stream';

/**
 * A connection to an app, which can be destroyed at any time without resetting its stream. An HTTP/2 server ends a
 * session after about a thousand resets from its client, so `hangUp` has the daemon send the reset.
 */
export class AppSocket extends Duplex {
  constructor(
    private readonly stream: Duplex,
    private readonly hangUp: () => Promise<unknown>,
  ) {
    super();
    stream.on('data', (chunk) => this.destroyed || this.push(chunk) || stream.pause());
    stream.once('end', () => this.push(null));
    stream.once('close', () => stream.readableEnded || this.destroy());
    // A half-closed connection is destroyed, so that the pool cannot hand it out.
    this.once('end', () => this.destroy());
  }

  override _read(): void {
    this.stream.resume();
  }

  override _write(chunk: Buffer, _encoding: string, done: (error?: Error | null) => void): void {
    this.stream.write(chunk, done);
  }

  override _final(done: () => void): void {
    this.stream.end();
    done();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    const { stream } = this;
    const release = (): void => void stream.destroy();
    if (stream.readableEnded && stream.writableLength === 0) stream.end();
    else if (!stream.resume().destroyed) this.hangUp().then(release, release);
    done(error);
  }
}
