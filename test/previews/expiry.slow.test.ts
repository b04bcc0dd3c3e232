import { once } from 'node:events';
import { beforeAll, expect, test } from 'vitest';
import { useBerth } from '../support/berth.ts';
import { OFFLINE, startApp, visit } from './support.ts';

const berth = useBerth({ env: OFFLINE });
beforeAll(() => startApp(berth, 3000));

test('expiry cuts open sockets, and the link says so', async () => {
  const visitor = await visit(berth, 3000, { ttl_minutes: 0.1 });
  await once((await visitor.socket()).socket, 'close');
  expect(await visitor.send(visitor.linkPath)).toMatchObject({
    status: 410,
    text: expect.stringContaining('has expired'),
  });
  expect((await visitor.send('/')).text).not.toContain('App on');
});
