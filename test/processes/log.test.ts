import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { headAndTail, page } from '../../sandbox-image/daemon/processes/excerpt.ts';
import { encodeKey } from '../../sandbox-image/daemon/processes/keys.ts';
import { capacityOf, Log } from '../../sandbox-image/daemon/processes/log.ts';
import { ProcessOutput } from '../../sandbox-image/daemon/processes/output.ts';
import { plainText } from '../../sandbox-image/daemon/processes/plain-text.ts';
import { MemoryStorage } from '../../sandbox-image/daemon/processes/storage.ts';

const SEEDED = { seed: 1, numRuns: 150 };
const TEXT = ['a', 'é', '€', '😀', '\n'];
const ESCAPES = ['\x1b[31m', '\x1b[38;2;1;2;3m', '\x1b]0;title\x07', '\x1b]8;;http://x\x1b\\', '\x1b(B'];
const pieces = fc.array(fc.constantFrom(...TEXT, ...ESCAPES), { maxLength: 60 });
const textOf = (all) => all.filter((piece) => TEXT.includes(piece)).join('');
const newLog = (limits) => new Log(new MemoryStorage(capacityOf(limits)), limits);
const folder = mkdtempSync(join(tmpdir(), 'berth-log-'));
afterAll(() => rmSync(folder, { recursive: true }));

test('however output is cut into chunks and pages, the pages add up to its text', () => {
  const property = fc.property(
    pieces,
    fc.integer({ min: 1, max: 40 }),
    fc.integer({ min: 1, max: 20 }),
    (all, chunk, maxBytes) => {
      const bytes = Buffer.from(all.join(''));
      const log = newLog({ headBytes: 100, tailBytes: 5000 });
      let text = '';
      let last = { cursor: 0 };
      for (let at = 0; at < bytes.length; at += chunk) {
        log.append(bytes.subarray(at, at + chunk));
        do {
          last = page(log, { from: last.cursor, maxBytes, growing: true });
          text += last.text;
        } while (last.remainingBytes > 0);
      }
      expect(text).toBe(textOf(all));
    },
  );
  fc.assert(property, SEEDED);
});

test('no cut, for length or where the log was overwritten, splits a character or an escape sequence', () => {
  const property = fc.property(pieces, fc.integer({ min: 1, max: 9000 }), fc.nat(200), (all, maxBytes, times) => {
    const log = newLog({ headBytes: 101, tailBytes: 5003 });
    for (let count = 0; count < times; count++) log.append(Buffer.from(all.join('')));
    const whole = textOf(all).repeat(times);
    const [head, tail = ''] = headAndTail(log, { from: 0, maxBytes, growing: false }).text.split(/\n?\[….*…\]\n/);
    expect([whole.startsWith(head), whole.endsWith(tail)]).toEqual([true, true]);
    expect(Buffer.byteLength(head + tail)).toBeLessThanOrEqual(maxBytes + 20);
    for (let last = { cursor: 0, remainingBytes: 1 }; last.remainingBytes > 0; ) {
      last = page(log, { from: last.cursor, maxBytes: maxBytes + 50, growing: false });
      expect(whole).toContain(last.text.replace(/^\[….*…\]\n/, ''));
    }
  });
  fc.assert(property, SEEDED);
});

test.each([
  ['10%\r100%\r\nnext', '100%\nnext'],
  ['spin |\b/\b-', 'spin -'],
  ['one\x1b[1G\x1b[0Ktwo', 'two'],
  ['a\0b', 'a␀b'],
  ['\x1b]never ends\nstill here', 'never ends\nstill here'],
])('%j reads as %j', (raw, text) => expect(plainText(Buffer.from(raw))).toBe(text));

test('a filter stands before the log and before every listener', () => {
  const held = [];
  const filter = {
    push: (chunk) => {
      held.push(chunk.toString());
      return Buffer.alloc(0);
    },
    end: () => Buffer.from(held.join('').replace('secret', '***')),
  };
  const output = new ProcessOutput(join(folder, 'filtered.log'), { filters: { stdout: filter } });
  const heard = [];
  output.listen((chunk) => heard.push(chunk.toString()));
  for (const chunk of ['a sec', 'ret']) output.accept(Buffer.from(chunk), 'stdout');
  output.end();
  expect([heard, output.log.slice(0, output.log.length).toString()]).toEqual([['a ***'], 'a ***']);
});

test('output is still read when its file cannot be written', () => {
  const output = new ProcessOutput(join(folder, 'missing', 'x.log'), { filters: {} });
  output.accept(Buffer.from('disk full'), 'stderr');
  output.end();
  expect(output.log.slice(0, 9).toString()).toBe('disk full');
});

test.each([
  [['Enter', ' enter ', 'RETURN', 'C-m'], '\r'],
  [['Ctrl+C', 'ctrl-c', 'C-c', '^C', 'Control + c'], '\x03'],
  [['Up', 'ArrowUp', 'arrow_up'], '\x1b[A'],
  [['Ctrl+Left'], '\x1b[1;5D'],
  [['PageDown', 'page down'], '\x1b[6~'],
  [['Shift+Tab'], '\x1b[Z'],
  [['Alt+b', 'M-b'], '\x1bb'],
  [['Space', ' '], ' '],
  [['^'], '^'],
  [['-'], '-'],
])('the keys %j send %j', (keys, sent) => {
  expect(keys.map((key) => encodeKey(key, false))).toEqual(keys.map(() => sent));
});
