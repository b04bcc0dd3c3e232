import { existsSync, readFileSync } from 'node:fs';
import { createServer as createHttp2Server, type ServerHttp2Stream } from 'node:http2';
import { createServer, type Server } from 'node:net';
import { SANDBOX } from '../../sandbox-image/protocol/layout.ts';
import { encodeLine, KEPT_STREAM_PATH, PROTOCOL_VERSION, SESSION_OPTIONS } from '../../sandbox-image/protocol/link.ts';
import { BEHAVIOUR_FILE, ON_CALL, ON_CONNECTION, ON_KEPT_STREAMS } from './behaviours.ts';

/** What a link needs before it takes calls. */
const HANDSHAKE = /^(\/call\/)?(session\.configure|secrets\.)/;

function serverFor(behaviour: string): Server {
  const onConnection = ON_CONNECTION[behaviour];
  if (onConnection) return createServer((socket) => onConnection(socket.on('error', () => {})));
  const misbehave = ON_CALL[behaviour.replace(ON_KEPT_STREAMS, '')];
  const keepsStreams = behaviour.endsWith(ON_KEPT_STREAMS);
  const greeting = { protocolVersion: PROTOCOL_VERSION, runningProcesses: 1, keepsStreams };
  const server = createHttp2Server({ ...SESSION_OPTIONS, maxSessionMemory: 100_000 });
  return server.on('stream', (stream: ServerHttp2Stream, { ':path': path = '' }) => {
    stream.on('error', () => {}).resume();
    if (path === KEPT_STREAM_PATH) {
      stream.respond({ ':status': 200 });
      stream.on('data', (line) =>
        HANDSHAKE.test(`${line}`) ? stream.write(encodeLine(200, greeting)) : misbehave?.(stream),
      );
      return;
    }
    const isEgress = path.endsWith('egress.session');
    if (!HANDSHAKE.test(path) && !isEgress) return misbehave?.(stream);
    stream.respond({ ':status': isEgress ? 400 : 200 });
    stream.end(JSON.stringify(isEgress ? { code: 'E_UNSUPPORTED', message: '' } : greeting));
  });
}

const marker = `${SANDBOX.files}/${BEHAVIOUR_FILE}`;
if (existsSync(marker)) serverFor(readFileSync(marker, 'utf8')).listen({ fd: 3 });
else await import(`${SANDBOX.bundle}/real-daemon.js`);
