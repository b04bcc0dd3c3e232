import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { performServerHandshake } from 'node:http2';
import { connect } from 'node:net';
import { Duplex, pipeline } from 'node:stream';
import { docker, PROJECT } from './deployment.ts';

const NAME = `${PROJECT}-relay`;

/** Runs in the container. Each connection becomes a stream of one HTTP/2 session on its standard input and output. */
const LISTENER = `
const { Duplex, pipeline } = require('node:stream');
const createConnection = () => Duplex.from({ readable: process.stdin, writable: process.stdout });
const session = require('node:http2').connect('http://relay', { createConnection });
for (const port of process.argv.slice(1)) {
  require('node:net').createServer({ allowHalfOpen: true }, (socket) => {
    pipeline(socket, session.request({ ':method': 'CONNECT', ':authority': 'host:' + port }), socket, () => {});
  }).listen(port);
}
session.request({ ':method': 'CONNECT', ':authority': 'ready' }).on('error', () => {});
`;

/** Gives these ports of this machine's loopback a name on Compose's network, since a guest can reach nothing itself. */
export async function startRelay(host: string, ports: number[]) {
  const options = ['--rm', '--interactive', `--name=${NAME}`, '--log-driver=none', '--entrypoint=node'];
  const network = [`--network=${PROJECT}_default`, `--network-alias=${host}`];
  const program = [`${PROJECT}-sandbox`, '--eval', LISTENER, ...ports.map(String)];
  const relay = spawn('docker', ['run', ...options, ...network, ...program], { stdio: ['pipe', 'pipe', 'inherit'] });
  const session = performServerHandshake(Duplex.from({ readable: relay.stdout, writable: relay.stdin }));
  session.on('error', () => {});
  session.on('stream', (stream, headers) => {
    const port = ports.find((each) => headers[':authority'] === `host:${each}`);
    if (!port) return stream.on('error', () => {}).close();
    stream.respond();
    pipeline(stream, connect({ host: '127.0.0.1', port, allowHalfOpen: true }), stream, () => {});
  });
  await once(session, 'stream');
  return async () => void (await docker('rm', '--force', NAME));
}
