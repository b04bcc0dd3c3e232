import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync, closeSync, openSync, renameSync } from 'node:fs';
import { connect, type Server, type Socket } from 'node:net';
import { basename, dirname, join } from 'node:path';

const LONGEST_SOCKET_PATH = 103;

/**
 * Listens under a temporary name and renames it. Node removes the name that it listened on when it closes, and the
 * socket has to stay for a process that inherited it.
 */
export async function listenOnSocket(server: Server, path: string): Promise<void> {
  const temporary = join(dirname(path), `.${randomBytes(4).toString('hex')}`);
  await withShortPath(temporary, (short) => once(server.listen(short), 'listening'));
  try {
    chmodSync(temporary, 0o600);
    renameSync(temporary, path);
  } catch (error) {
    server.close();
    throw error;
  }
}

export function connectToSocket(path: string): Promise<Socket> {
  return withShortPath(path, async (short) => {
    const socket = connect(short);
    await once(socket, 'connect');
    return socket;
  });
}

/** Gives `use` a short alias of the path, because a socket's path is limited to about 100 bytes. */
async function withShortPath<Result>(path: string, use: (path: string) => Promise<Result>): Promise<Result> {
  if (Buffer.byteLength(path) <= LONGEST_SOCKET_PATH) return use(path);
  const folder = openSync(dirname(path), 'r');
  try {
    return await use(`/proc/self/fd/${folder}/${basename(path)}`);
  } finally {
    closeSync(folder);
  }
}
