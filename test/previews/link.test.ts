import { randomBytes } from 'node:crypto';
import { beforeAll, expect, test } from 'vitest';
import { useBerth } from '../support/berth.ts';
import { OFFLINE, startApp, visit } from './support.ts';

const berth = useBerth({ env: OFFLINE });
beforeAll(() => startApp(berth, 3000));

test('much data in both directions at once does not jam the link', async () => {
  const visitor = await visit(berth, 3000);
  const body = randomBytes(2 * 2 ** 20);
  const echoes = Array.from({ length: 24 }, async () =>
    (await visitor.send('/echo', { method: 'POST', body })).bytes.equals(body),
  );
  expect(new Set(await Promise.all(echoes))).toEqual(new Set([true]));
});

test('a visitor who abandons request after request does not break the link', async () => {
  const visitor = await visit(berth, 3000);
  const { socket } = await visitor.socket();
  for (let burst = 0; burst < 15; burst++) {
    await Promise.all(Array.from({ length: 100 }, async () => (await visitor.stream('/events')).destroy()));
  }
  await expect.poll(async () => (await visitor.seen('/state')).openStreams).toBe(0);
  expect(socket.readyState).toBe(socket.OPEN);
});
