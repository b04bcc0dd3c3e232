import { Duplex, Transform, type TransformCallback } from 'node:stream';

const HEADER_BYTES = 8;
const STDOUT = 1;
const KEPT_STDERR_BYTES = 64 * 1024;

/**
 * Takes the standard output out of the engine's framing, where each piece follows a header of its stream and length.
 * dockerode's own `demuxStream` ignores backpressure, so a slow reader would fill the server's memory.
 */
export class FrameReader extends Transform {
  private readonly header = Buffer.alloc(HEADER_BYTES);
  private headerBytes = 0;
  private payloadLeft = 0;
  private errors: Buffer = Buffer.alloc(0);

  /** The start of the standard error. */
  get stderr(): string {
    return this.errors.toString();
  }

  override _transform(chunk: Buffer, _encoding: BufferEncoding, done: TransformCallback): void {
    let offset = 0;
    while (offset < chunk.length) {
      const rest = chunk.subarray(offset);
      offset += this.payloadLeft === 0 ? this.readHeader(rest) : this.readPayload(rest);
    }
    done();
  }

  private readHeader(bytes: Buffer): number {
    const taken = bytes.copy(this.header, this.headerBytes);
    this.headerBytes = (this.headerBytes + taken) % HEADER_BYTES;
    if (this.headerBytes === 0) this.payloadLeft = this.header.readUInt32BE(4);
    return taken;
  }

  private readPayload(bytes: Buffer): number {
    const payload = bytes.subarray(0, this.payloadLeft);
    this.payloadLeft -= payload.length;
    if (this.header[0] === STDOUT) this.push(payload);
    else if (this.errors.length < KEPT_STDERR_BYTES) {
      this.errors = Buffer.concat([this.errors, payload]).subarray(0, KEPT_STDERR_BYTES);
    }
    return payload.length;
  }
}

/** A hijacked connection as the plain stdio of its program. Destroying it closes the connection. */
export function stdioOf(connection: Duplex): { stdio: Duplex; output: FrameReader } {
  const output = new FrameReader();
  const stdio = new Duplex({
    read: () => void output.resume(),
    write: (chunk, _encoding, done) => void connection.write(chunk, done),
    // One system call for the several pieces of an HTTP/2 frame.
    writev: (chunks, done) => void connection.write(Buffer.concat(chunks.map(({ chunk }) => chunk)), done),
    final: (done) => void connection.end(done),
    destroy: (error, done) => {
      connection.destroy();
      done(error);
    },
  });
  // It can fail while nothing reads it, as when a job is given up. A later reader still gets the error.
  stdio.on('error', () => {});
  output.on('data', (chunk) => stdio.push(chunk) || output.pause());
  output.on('end', () => stdio.push(null));
  connection.on('error', (error) => stdio.destroy(error));
  connection.on('close', () => connection.readableEnded || stdio.destroy());
  connection.pipe(output);
  return { stdio, output };
}
