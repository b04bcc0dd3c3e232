#!/usr/bin/env node
// Stands in for cloudflared: it takes the same arguments, serves the same metrics routes, and forwards with the same
// headers. Visitors reach it at the metrics address, under /edge. As with the real one, a quick tunnel where UDP is
// blocked (UDP=blocked) connects only if it was given a protocol. /cut and /mend take its connection away and back.
import { randomBytes } from 'node:crypto';
import { createServer, request } from 'node:http';
import { parseArgs } from 'node:util';

const VISITOR = '203.0.113.7';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    'no-autoupdate': { type: 'boolean' },
    metrics: { type: 'string' },
    url: { type: 'string' },
    protocol: { type: 'string' },
    'max-edge-addr-retries': { type: 'string' },
  },
});
const metrics = new URL(`http://${values.metrics}`);

if (positionals.includes('ready')) process.exit((await fetch(new URL('/ready', metrics))).ok ? 0 : 1);

const named = positionals.includes('run');
if (named && !process.env.TUNNEL_TOKEN) throw new Error('"cloudflared tunnel run" requires a tunnel');
const hostname = named ? '' : `${randomBytes(6).toString('hex')}.trycloudflare.com`;
let connected = named || process.env.UDP !== 'blocked' || ['auto', 'http2'].includes(values.protocol);

function forward(incoming, outgoing) {
  const headers = {
    ...incoming.headers,
    host: hostname || incoming.headers.host,
    'cf-connecting-ip': VISITOR,
    'x-forwarded-for': [incoming.headers['x-forwarded-for'], VISITOR].filter(Boolean).join(','),
    'x-forwarded-proto': 'https',
  };
  const path = incoming.url.slice('/edge'.length);
  const origin = request(values.url, { method: incoming.method, path, headers }, (reply) => {
    reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers));
  });
  origin.on('error', () => outgoing.writeHead(502).end());
  incoming.pipe(origin);
}

createServer((incoming, outgoing) => {
  if (incoming.url === '/quicktunnel') outgoing.end(JSON.stringify({ hostname }));
  else if (incoming.url === '/ready') {
    const status = connected ? 200 : 503;
    outgoing.writeHead(status).end(JSON.stringify({ status, readyConnections: Number(connected) }));
  } else if (['/cut', '/mend'].includes(incoming.url)) {
    connected = incoming.url === '/mend';
    outgoing.end();
  } else if (connected && incoming.url.startsWith('/edge/')) forward(incoming, outgoing);
  else outgoing.writeHead(connected ? 404 : 530).end();
}).listen(Number(metrics.port), metrics.hostname, () => console.log(JSON.stringify({ hostname })));

process.on('SIGTERM', () => process.exit(0));
