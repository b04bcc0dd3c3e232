import { existsSync, readFileSync } from 'node:fs';
import { createServer as createHttp2Server, type ServerHttp2Stream } from 'node:http2';
import { createServer, type Server } from 'node:net';
import { SANDBOX } from '../../sandbox-image/protocol/layout.ts';
import { PROTOCOL_VERSION, SESSION_OPTIONS } from '../../sandbox-image/protocol/link.ts';
import { BEHAVIOUR_FILE, ON_CALL, ON_CONNECTION } from './behaviours.ts';

/** What a link needs before it takes calls. */
const HANDSHAKE = /^\/call\/(session\.configure|secrets\.)/;

function serverFor(behaviour: string): Server {
  const onConnection = ON_CONNECTION[behaviour];
  if (onConnection) return createServer((socket) => onConnection(socket.on('error', () => {})));
  const server = createHttp2Server({ ...SESSION_OPTIONS, maxSessionMemory: 100_000 });
  return server.on('stream', (stream: ServerHttp2Stream, { ':path': path = '' }) => {
    stream.on('error', () => {}).resume();
    const isEgress = path.endsWith('egress.session');
    if (!HANDSHAKE.test(path) && !isEgress) return ON_CALL[behaviour]?.(stream);
    stream.respond({ ':status': isEgress ? 400 : 200 });
    const unsupported = { code: 'E_UNSUPPORTED', message: '' };
    stream.end(JSON.stringify(isEgress ? unsupported : { protocolVersion: PROTOCOL_VERSION, runningProcesses: 1 }));
  });
}

const marker = `${SANDBOX.files}/${BEHAVIOUR_FILE}`;
if (existsSync(marker)) serverFor(readFileSync(marker, 'utf8')).listen({ fd: 3 });
else await import(`${SANDBOX.bundle}/real-daemon.js`);
