import { once } from 'node:events';
import { type AddressInfo, connect, type Server } from 'node:net';
import { onTestFinished } from 'vitest';
import { Link } from '../../server/kernel/workspaces/link.ts';

export async function linkTo(daemon: Server) {
  await once(daemon.listen(0, '127.0.0.1'), 'listening');
  const link = new Link(connect((daemon.address() as AddressInfo).port, '127.0.0.1'));
  onTestFinished(() => {
    link.close();
    daemon.close();
  });
  return link;
}
