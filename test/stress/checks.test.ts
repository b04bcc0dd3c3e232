import { expect, test } from 'vitest';
import { statedLimits } from '../../stress/limits/table.ts';
import { levelsOff } from '../../stress/soak/gauges.ts';
import { Random } from '../../stress/support/random.ts';

const series = (valueAt: (step: number) => number) => Array.from({ length: 100 }, (_, step) => valueAt(step));

test('steady growth is told from a gauge that fills and then stays, spikes and all', () => {
  expect(levelsOff(series((step) => 100 + step))).toBe(false);
  expect(levelsOff(series((step) => 100 + Math.min(step, 30) + (step % 10 === 0 ? 200 : 0)))).toBe(true);
});

test('a seed decides every choice', () => {
  const words = (seed: string) => [new Random(seed).word(), new Random(seed).fork('part').word()];
  expect(words('1')).toEqual(words('1'));
  expect(new Set([...words('1'), ...words('2')]).size).toBe(4);
});

test('the table of limits is read with its units', () => {
  expect(statedLimits()).toContainEqual({
    what: 'an MCP request',
    amount: 33_554_432,
    outcome: 'E_TOO_LARGE',
    checked: 'short',
  });
});
