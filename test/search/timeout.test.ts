import { expect, test } from 'vitest';
import { useBerth } from '../support/berth.ts';

const berth = useBerth();

test('a search that is stuck ends by itself, with a coded error and no process left', async () => {
  // ripgrep waits for ever to read its rules from this.
  await berth.sh('echo needle > file; mkfifo .ignore');
  expect((await berth.fail('search_text', { pattern: 'needle' })).code).toBe('E_SEARCH_TIMEOUT');
  await expect.poll(() => berth.sh('pgrep -cx rg || true')).toBe('0\n');
});
