import { type IncomingMessage, request } from 'node:http';
import { PROXY_PORT } from '../../protocol/proxy.ts';

const USAGE = `Usage: berth-tunnel HOST:PORT           prints a port on 127.0.0.1 that leads there until the workspace stops
       berth-tunnel --stdio HOST:PORT   joins its input and output to the host

Example: psql -h 127.0.0.1 -p $(berth-tunnel db.example.com:5432)`;

function fail(message: string, exitCode = 1): never {
  console.error(message);
  process.exit(exitCode);
}

/** The proxy gives its reason as the status phrase. */
function requireSuccess({ statusCode, statusMessage }: IncomingMessage): void {
  if (statusCode !== 200) fail(`berth-tunnel: ${statusMessage}`);
}

const words = process.argv.slice(2);
const isStdio = words[0] === '--stdio';
const [, host, port] = /^\[?([\w.:-]+?)\]?:(\d{1,5})$/.exec(words.slice(Number(isStdio)).join(' ').trim()) ?? [];
if (!host) fail(USAGE, 2);
const authority = `${host.includes(':') ? `[${host}]` : host.toLowerCase()}:${port}`;
const asked = isStdio ? { method: 'CONNECT', path: authority } : { method: 'PUT', path: `/forwards/${authority}` };

request({ host: '127.0.0.1', port: PROXY_PORT, agent: false, ...asked })
  .on('error', (error) => fail(`berth-tunnel: the workspace's proxy does not answer (${error.message}).`))
  .on('response', (response) => {
    requireSuccess(response);
    response.pipe(process.stdout);
  })
  .on('connect', (response, socket, head) => {
    requireSuccess(response);
    socket.setNoDelay().unshift(head);
    socket.on('error', (error) => fail(`berth-tunnel: ${error.message}`)).on('close', () => process.stdin.destroy());
    process.stdout.on('error', () => socket.destroy());
    process.stdin.pipe(socket).pipe(process.stdout);
  })
  .end();
