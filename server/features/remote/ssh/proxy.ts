import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Writable } from 'node:stream';
import { urlOf } from '../../../../client/api.ts';
import { runChannel } from '../../../../client/channel.ts';
import { Remote } from '../../../../client/remote.ts';
import { clientFolder, requireAccess } from '../../../../client/saved-login.ts';
import { errnoOf } from '../../../../sandbox-image/protocol/errors.ts';
import { printable } from '../../../lib/cli/output.ts';
import { OperatorError } from '../../../lib/operator-error.ts';
import { FILES } from './config.ts';
import { HOST_SUFFIX } from './hosts.ts';

function keyIn(name: string): string {
  const path = join(clientFolder(), name);
  const key = existsSync(path) && /ssh-ed25519 \S+/.exec(readFileSync(path, 'utf8'))?.[0];
  if (key) return key;
  throw new OperatorError(`${path} holds no key. Run \`berth ssh-config\`.`);
}

/** OpenSSH's `ProxyCommand`: the connection is this process's standard input and output. */
export async function sshProxy(host: string): Promise<void> {
  const workspace = host.endsWith(HOST_SUFFIX) ? host.slice(0, -HOST_SUFFIX.length) : host;
  const request = { publicKey: keyIn(FILES.publicKey), authority: keyIn(FILES.knownHosts) };
  const stderr = new Writable({
    write: (chunk, _encoding, done) => process.stderr.write(printable(String(chunk).replaceAll('\r', '')), done),
  });
  const ends = { input: process.stdin, stdout: process.stdout, stderr };
  try {
    await runChannel(
      new Remote(requireAccess()),
      urlOf('/api/workspaces/:workspace/ssh', { workspace }),
      request,
      ends,
    );
  } catch (error) {
    // OpenSSH has left.
    if (errnoOf(error) !== 'EPIPE') throw error;
  } finally {
    process.stdin.destroy();
  }
}
