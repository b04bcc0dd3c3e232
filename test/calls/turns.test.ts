import { expect, test } from 'vitest';
import { inTurns } from '../../server/lib/steps.ts';

test('long works take turns in order, one in each pass of the event loop', async () => {
  const log: string[] = [];
  function* work(name: string) {
    for (let step = 0; step < 4; step++) {
      log.push(name);
      // Longer than a turn, so that each step ends one.
      for (const end = performance.now() + 2; performance.now() < end; );
      yield;
    }
    return name;
  }
  let pass = setImmediate(function mark() {
    log.push('|');
    pass = setImmediate(mark);
  });
  expect(await Promise.all(['a', 'b', 'c'].map((name) => inTurns(work(name))))).toEqual(['a', 'b', 'c']);
  clearImmediate(pass);
  expect(log.join('')).toMatch(/^abc(\|a\|b\|c){3}\|*$/);
});
