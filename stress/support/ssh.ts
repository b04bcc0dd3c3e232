import { join } from 'node:path';
import { Laptop } from '../../test/remote/laptop.ts';
import type { Target } from './target.ts';

/** A machine from which real OpenSSH reaches the target's workspaces, as the owner. */
export async function sshLaptop(target: Target): Promise<Laptop> {
  const { secret } = await target.operator('POST', '/api/tokens', { name: 'ssh', kind: 'admin' });
  const laptop = new Laptop(join(target.dir, 'laptop'), { BERTH_URL: target.url, BERTH_API_TOKEN: secret });
  await laptop.output('berth', 'ssh-config');
  return laptop;
}
