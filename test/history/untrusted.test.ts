import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Duplex, Readable, Writable } from 'node:stream';
import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { z } from 'zod';
import { encodeFrame, FRAME, FrameReader, messageFrame } from '../../sandbox-image/protocol/history/frames.ts';
import { hashOf } from '../../sandbox-image/protocol/history/tree.ts';
import { exchange } from '../../server/features/history/exchange.ts';
import { Store } from '../../server/features/history/store/store.ts';

const folder = mkdtempSync(join(tmpdir(), 'berth-test-'));
const store = new Store(join(folder, 'store.db'), { maxBytes: 2 ** 24, keep: 5 });
afterAll(() => {
  store.close();
  rmSync(folder, { recursive: true });
});

const page = (entries: unknown) => ({ kind: FRAME.page, body: Buffer.from(JSON.stringify(entries), 'latin1') });
const chunk = { kind: FRAME.chunk, body: Buffer.from('text') };
const file = { name: 'a', type: 'file', mode: 0o644, size: 4, parts: [hashOf(chunk.body)] };

test.each([
  ['a name that climbs', [{ ...file, name: '..' }]],
  ['a name with a slash', [{ ...file, name: 'a/b' }]],
  ['a name with a NUL', [{ ...file, name: 'a\0' }]],
  ['a false size', [{ ...file, size: 1 }]],
  ['a mode that is none', [{ ...file, mode: '644' }]],
  ['an unknown type', [{ ...file, type: 'device' }]],
  ['no entry', [null]],
  ['no list', { length: 1 }],
])('a listing with %s is refused', (_name, entries) => {
  expect(store.receive('default', [chunk, page([file])])).toBe(true);
  expect(() => store.receive('default', [page(entries)])).toThrow(/The workspace sent/);
});

test('a tree is accepted only once all that it names is stored', () => {
  const listing = page([{ ...file, parts: [hashOf(Buffer.from('else'))] }]);
  expect(store.receive('default', [listing])).toBe(false);
  expect(store.acceptScan('default', hashOf(listing.body))).toBe(false);
});

test.each([
  ['wide', ['a', 'b'], 30],
  ['deep', ['a'], 300],
])('a few pages that stand for an endlessly %s tree are refused', (_name, names, levels) => {
  const frames = [chunk, page([file])];
  for (let level = 0; level < levels; level++) {
    const parts = [hashOf(frames.at(-1)!.body)];
    frames.push(page(names.map((name) => ({ name, type: 'folder', mode: 0o755, parts }))));
  }
  expect(() => store.receive('default', frames)).toThrow(/at most 2000000 entries/);
});

test('a tree of 2,000,000 entries is accepted, and one of a single entry more is not', () => {
  const named = (length, entry) => Array.from({ length }, (_, index) => ({ ...entry, name: `${1000 + index}` }));
  const pages = [page(named(1000, file)), page(named(999, file))];
  const folders = named(1000, { type: 'folder', mode: 0o755, parts: pages.map(({ body }) => hashOf(body)) });
  expect(store.receive('default', [chunk, ...pages, page(folders)])).toBe(true);
  expect(() => store.receive('default', [page([...folders, file])])).toThrow(/at most 2000000 entries/);
});

function* endless() {
  for (;;) yield encodeFrame(FRAME.chunk, Buffer.alloc(1000));
}

test.each([
  ['a frame of 4 GB', () => [Buffer.from([FRAME.chunk, 255, 255, 255, 255])], /oversized frame/],
  ['content without end', endless, /more bytes than/],
  ['an answer of another shape', () => [messageFrame(FRAME.answer, { root: 7 })], /invalid answer/],
  ['half a frame', () => [messageFrame(FRAME.answer, { root: 'a' }).subarray(0, 9)], /broke off/],
])('a workspace that sends %s gives a coded error', async (_name, bytes, message) => {
  const writable = new Writable({ write: (_bytes, _encoding, done) => done() });
  const stream = Duplex.from({ readable: Readable.from(bytes(), { objectMode: false }), writable }).on(
    'error',
    () => {},
  );
  const daemon: any = { open: async () => ({ stream }) };
  const details = { answer: z.object({ root: z.string() }), signals: [], maxBytes: 100_000 };
  await expect(exchange(daemon, { request: { action: 'restore' }, ...details })).rejects.toMatchObject({
    code: 'E_WORKSPACE_UNAVAILABLE',
    message: expect.stringMatching(message),
  });
  expect(stream.destroyed).toBe(true);
});

test('frames are read alike wherever their bytes are split', () => {
  const property = fc.property(fc.array(fc.uint8Array()), fc.integer({ min: 1, max: 30 }), (bodies, step) => {
    const bytes = Buffer.concat(bodies.map((body) => encodeFrame(FRAME.chunk, body)));
    const reader = new FrameReader();
    const read: Uint8Array[] = [];
    for (let start = 0; start < bytes.length; start += step)
      read.push(...reader.push(bytes.subarray(start, start + step)).map(({ body }) => new Uint8Array(body)));
    expect(read).toEqual(bodies);
  });
  fc.assert(property, { seed: 7 });
});
