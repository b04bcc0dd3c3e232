import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { brotliCompressSync, deflateSync, gzipSync } from 'node:zlib';
import { afterAll, beforeAll } from 'vitest';
import { WebSocketServer } from 'ws';
import { listen } from '../support/loopback.ts';
import { CERTIFICATE } from './certificate.ts';

const ENCODERS: Record<string, (bytes: Buffer) => Buffer> = {
  gzip: gzipSync,
  deflate: deflateSync,
  br: brotliCompressSync,
};

/** A careless API on loopback, as `api.test` and `other.test`: it notes every request, and echoes credentials. */
export function useApi() {
  const dir = mkdtempSync(join(tmpdir(), 'berth-api-'));
  const api = {
    caFile: join(dir, 'cert.pem'),
    port: 0,
    plainPort: 0,
    url: '',
    seen: [] as { url: string; headers: IncomingMessage['headers']; body: string }[],
    held: new Set<ServerResponse>(),
    /** What `/stored` gives to anyone. */
    stored: '',
  };

  async function answer(request: IncomingMessage, response: ServerResponse) {
    const url = new URL(request.url!, api.url);
    const { authorization = '' } = request.headers;
    const sha256 = createHash('sha256');
    let body = '';
    for await (const chunk of request) {
      sha256.update(chunk);
      if (body.length < 1000) body += chunk;
    }
    api.seen.push({ url: request.url!, headers: request.headers, body });
    const login = authorization.startsWith('Basic ')
      ? Buffer.from(authorization.slice(6), 'base64').toString()
      : undefined;
    const echo = Buffer.from(JSON.stringify({ authorization, login, key: request.headers['x-api-key'] }));
    if (url.pathname === '/sum') return response.end(sha256.digest('hex'));
    if (url.pathname === '/stored') return response.end(api.stored);
    if (url.pathname === '/large') return response.end(Buffer.alloc(20 * 2 ** 20, 'berth'));
    if (url.pathname === '/redirect') return response.writeHead(302, { location: url.searchParams.get('to')! }).end();
    if (url.pathname === '/cut') return response.write('half\n', () => response.socket!.destroy());
    if (url.pathname === '/hold') {
      api.held.add(response.once('close', () => api.held.delete(response)));
      return response.write('data: first\n\n');
    }
    if (url.pathname === '/bytewise') {
      for (const byte of echo) await new Promise((resolve) => response.write(Buffer.of(byte), resolve));
      return response.end();
    }
    const codings = url.searchParams.getAll('coding');
    if (codings.length > 0) response.setHeader('content-encoding', codings.join(', '));
    response.statusMessage = `OK ${authorization}`;
    response.setHeader('x-echo', authorization).setHeader('set-cookie', ['a=1', `b=${authorization}`]);
    response.end(codings.reduce((bytes: Buffer, coding) => ENCODERS[coding]?.(bytes) ?? bytes, echo));
  }

  beforeAll(async () => {
    execFileSync('sh', ['-ec', CERTIFICATE], { cwd: dir, stdio: 'pipe' });
    const serve = (request: IncomingMessage, response: ServerResponse) => answer(request, response).catch(() => {});
    const secure = createSecureServer(
      { key: readFileSync(join(dir, 'key.pem')), cert: readFileSync(api.caFile) },
      serve,
    );
    const plain = createServer(serve);
    new WebSocketServer({ server: secure, perMessageDeflate: { threshold: 0 } }).on('connection', (socket, request) => {
      const { authorization = '' } = request.headers;
      api.seen.push({ url: request.url!, headers: request.headers, body: '' });
      socket.send(authorization.slice(0, 20), { fin: false });
      socket.send(authorization.slice(20));
      socket.on('message', (data) => socket.send(data)).on('error', () => {});
    });
    api.port = await listen(secure);
    api.plainPort = await listen(plain);
    api.url = `https://api.test:${api.port}`;
    return () => {
      for (const server of [secure, plain]) server.close().closeAllConnections();
    };
  });
  afterAll(() => rmSync(dir, { recursive: true }));
  return api;
}
