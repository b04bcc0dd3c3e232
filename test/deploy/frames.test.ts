import { once } from 'node:events';
import { Duplex, Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { setImmediate as nextTurn } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { FrameReader, stdioOf } from '../../server/runtimes/docker/frames.ts';

function frame(stream: number, payload: Uint8Array) {
  const header = Buffer.from([stream, 0, 0, 0, 0, 0, 0, 0]);
  header.writeUInt32BE(payload.length, 4);
  return Buffer.concat([header, payload]);
}

test('output and errors come apart rightly wherever the frames are cut, in a header too', async () => {
  const pieces = fc.array(fc.tuple(fc.constantFrom(1, 2), fc.string({ maxLength: 40, size: 'max' })));
  const sizes = fc.array(fc.integer({ min: 1, max: 30 }), { minLength: 1 });
  const property = fc.asyncProperty(pieces, sizes, async (sent, cuts) => {
    const wire = Buffer.concat(sent.map(([stream, text]) => frame(stream, Buffer.from(text))));
    const chunks = [];
    for (let at = 0, turn = 0; at < wire.length; turn++) {
      chunks.push(wire.subarray(at, at + cuts[turn % cuts.length]!));
      at += chunks.at(-1)!.length;
    }
    const reader = new FrameReader();
    const stdout = await buffer(Readable.from(chunks).pipe(reader));
    const textOf = (wanted: number) => sent.map(([stream, text]) => (stream === wanted ? text : '')).join('');
    expect([stdout.toString(), reader.stderr]).toEqual([textOf(1), textOf(2)]);
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

test('a flood of errors is not kept', async () => {
  const reader = new FrameReader();
  await buffer(Readable.from(Array(50).fill(frame(2, Buffer.alloc(100_000, 'e')))).pipe(reader));
  expect(reader.stderr).toHaveLength(64 * 1024);
});

test('a reader that stalls stops the connection from being read, and loses nothing', async () => {
  const piece = frame(1, Buffer.alloc(32 * 1024));
  let sent = 0;
  const connection = new Duplex({
    read() {
      this.push(sent++ < 1000 ? piece : null);
    },
    write: (_chunk, _encoding, done) => done(),
  });
  const { stdio } = stdioOf(connection);
  for (let turn = 0; turn < 50; turn++) await nextTurn();
  expect(sent).toBeLessThan(20);
  stdio.end();
  expect((await buffer(stdio)).length).toBe(1000 * 32 * 1024);
});

test('closing either end closes the other', async () => {
  const idle = () => new Duplex({ read() {}, write: (_chunk, _encoding, done) => done() });
  const [first, second] = [idle(), idle()];
  stdioOf(first).stdio.destroy();
  expect(first.destroyed).toBe(true);
  const { stdio } = stdioOf(second);
  second.destroy();
  await once(stdio, 'close');
});

test('a connection that breaks before anything reads from it fails its reader, and not the process', async () => {
  const connection = new Duplex({ read() {}, write() {}, final() {} });
  const { stdio } = stdioOf(connection);
  stdio.end();
  await nextTurn();
  connection.destroy(new Error('reset'));
  await nextTurn();
  await expect(buffer(stdio)).rejects.toThrow('reset');
});
