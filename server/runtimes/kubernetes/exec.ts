import { Duplex } from 'node:stream';
import { text } from 'node:stream/consumers';
import { WebSocket } from 'ws';
import { type Cluster, REQUEST_TIMEOUT_MS, reasonIn } from './cluster.ts';
import { MAIN_CONTAINER } from './names.ts';

/** The first version in which input can be ended. Each message begins with its channel. */
const PROTOCOL = 'v5.channel.k8s.io';
const CHANNEL = { stdin: 0, stdout: 1, stderr: 2, status: 3, close: 255 };
const KEPT_STDERR_LENGTH = 64 * 1024;
/** Load balancers close a connection that is silent for a minute. */
const PING_MS = 25_000;

interface Ending {
  /** Its first 64 KB. */
  stderr: string;
  /** The end of its last line. */
  stderrEnd: string;
  /** The cluster's words on a program that failed or could not be run. */
  failure?: string;
}

export interface Exec {
  stdio: Duplex;
  /** True at the first output, and false if it ends with none. */
  speaks: Promise<boolean>;
  ended: Promise<Ending>;
}

/** Runs a program in a pod. The client library's own `Exec` has no backpressure, so a slow reader would fill memory. */
export async function exec(cluster: Cluster, pod: string, command: string[]): Promise<Exec> {
  const query = new URLSearchParams({ container: MAIN_CONTAINER, stdin: 'true', stdout: 'true', stderr: 'true' });
  for (const word of command) query.append('command', word);
  try {
    const { url, options } = await cluster.request(`pods/${pod}/exec?${query}`);
    const socket = new WebSocket(url, PROTOCOL, {
      ...(options as object),
      handshakeTimeout: 2 * REQUEST_TIMEOUT_MS,
      perMessageDeflate: false,
    });
    const ending: Ending = { stderr: '', stderrEnd: '' };
    const running = join(socket, ending);
    await new Promise((resolve, reject) => {
      socket.once('open', resolve).on('error', reject);
      socket.once('unexpected-response', async (_request, response) => {
        ending.failure = reasonIn(await text(response).catch(() => response.statusMessage));
        resolve(undefined);
        socket.terminate();
      });
    });
    return running;
  } catch (error) {
    throw cluster.explain(error);
  }
}

function join(socket: WebSocket, ending: Ending): Exec {
  // A failed send is not reported, since the socket's end follows it.
  const send = (message: Buffer, done: () => void): void => socket.send(message, () => done());
  const stdio = new Duplex({
    read: () => socket.resume(),
    writev: (pieces, done) =>
      send(Buffer.concat([Buffer.of(CHANNEL.stdin), ...pieces.map(({ chunk }) => chunk)]), done),
    final: (done) => send(Buffer.of(CHANNEL.close, CHANNEL.stdin), done),
    destroy(error, done): void {
      socket.terminate();
      done(error);
    },
  });
  const pings = setInterval(() => socket.readyState === WebSocket.OPEN && socket.ping(), PING_MS).unref();
  const ended = new Promise<Ending>((resolve) => {
    socket.once('close', () => {
      clearInterval(pings);
      stdio.push(null);
      resolve(ending);
    });
  });
  const speaks = new Promise<boolean>((resolve) => {
    socket.once('close', () => resolve(false));
    socket.on('message', (message: Buffer) => {
      const body = message.subarray(1);
      if (body.length === 0) return;
      if (message[0] === CHANNEL.stdout) {
        resolve(true);
        if (!stdio.push(body)) socket.pause();
      } else if (message[0] === CHANNEL.stderr) {
        ending.stderr += body.toString().slice(0, KEPT_STDERR_LENGTH - ending.stderr.length);
        ending.stderrEnd = (ending.stderrEnd + body.toString()).slice(-100);
      } else if (message[0] === CHANNEL.status && body.includes('"Failure"')) {
        ending.failure = reasonIn(body.toString());
      }
    });
  });
  return { stdio, speaks, ended };
}
