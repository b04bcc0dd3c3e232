import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PROJECT } from '../../test/support/paths.ts';

export interface StatedLimit {
  what: string;
  amount: number;
  /** The first word of what happens past it. */
  outcome: string;
  /** `short`, `full`, the path of a test, or `no`. */
  checked: string;
}

const UNITS: Record<string, number> = { KB: 2 ** 10, MB: 2 ** 20, GB: 2 ** 30 };

/** The rows of docs/reference/limits.md, so that the page cannot say other than what is tested. */
export function statedLimits(): StatedLimit[] {
  const rows = readFileSync(join(PROJECT, 'docs/reference/limits.md'), 'utf8')
    .split('\n')
    .map((line) => line.split('|').map((cell) => cell.trim()));
  return rows.flatMap(([, what = '', limit = '', past = '', checked = '']) => {
    const [, digits, unit = ''] = /^([\d,]+) ?(\w*)/.exec(limit) ?? [];
    if (!digits) return [];
    const amount = Number(digits.replaceAll(',', '')) * (UNITS[unit] ?? 1);
    return [{ what, amount, outcome: /\w+/.exec(past)?.[0] ?? '', checked: checked.replaceAll('`', '') }];
  });
}
