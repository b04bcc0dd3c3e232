// Joins its standard input and output to the daemon's socket. The engine runs it once for each link.
import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../protocol/errors.ts';

const DAEMON_START_MS = 30_000;
const RETRY_MS = 15;

async function reachDaemon(path: string): Promise<Socket> {
  const deadline = Date.now() + DAEMON_START_MS;
  for (;;) {
    const socket = connect(path);
    try {
      await once(socket, 'connect');
      return socket;
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(RETRY_MS);
    }
  }
}

try {
  const daemon = await reachDaemon(process.argv[2] as string);
  // Input ends when the server goes away. Leaving at once frees this process, which nothing else could kill.
  process.stdin.on('end', () => process.exit(0)).pipe(daemon);
  process.stdout.on('error', () => process.exit(0));
  daemon.on('error', () => process.exit(1));
  daemon.on('close', () => process.stdout.write('', () => process.exit(0)));
  daemon.pipe(process.stdout);
} catch (error) {
  console.error(`The daemon is not listening: ${messageOf(error)}`);
  process.exit(1);
}
