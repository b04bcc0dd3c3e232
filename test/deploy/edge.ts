import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { request as plainRequest } from 'node:http';
import { request as secureRequest } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { expect, onTestFinished } from 'vitest';
import { parse } from 'yaml';
import { PROJECT } from '../support/paths.ts';
import { freePort } from './free-port.ts';

export function shippedServices() {
  return parse(readFileSync(join(PROJECT, 'compose.yaml'), 'utf8'), { merge: true }).services;
}

async function end(child: ChildProcess) {
  if (child.exitCode !== null || child.signalCode) return;
  child.kill('SIGKILL');
  await once(child, 'exit');
}

/** A real Caddy on the shipped Caddyfile, on loopback, for the current test. Its own authority stands in for a public one. */
export async function startCaddy(serverUrl: string, sites: 'private' | 'public') {
  const home = mkdtempSync(join(tmpdir(), 'berth-caddy-'));
  const ports = { local: await freePort(), tunnel: await freePort(), http: await freePort(), https: await freePort() };
  const health = await freePort();
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    SITES: sites,
    SERVER_HOST: '127.0.0.1',
    // Caddy applies a server's options only if they name the address that it binds.
    BIND_HOST: '127.0.0.1',
    BERTH_PORT: new URL(serverUrl).port,
    ...Object.fromEntries(
      Object.entries({ ...ports, health }).map(([name, port]) => [`${name.toUpperCase()}_PORT`, `${port}`]),
    ),
    CADDY_OPTIONS: 'default_bind 127.0.0.1\nlocal_certs\nskip_install_trust',
  };
  const caddy = spawn('caddy', ['run', '--config', join(PROJECT, 'Caddyfile')], { env });
  let log = '';
  caddy.stderr.on('data', (text) => {
    log += text;
  });
  onTestFinished(async () => {
    await end(caddy);
    rmSync(home, { recursive: true });
  });
  await expect.poll(() => log).toContain('serving initial configuration');
  const authority = () => readFileSync(join(home, '.local/share/caddy/pki/authorities/local/root.crt'));
  return { ports, authority };
}

/** The stand-in for cloudflared, for the current test, with its service's arguments in compose.yaml. Visitors go to `edge`. */
export async function startTunnel(
  metricsPort: number,
  originPort: number,
  kind: 'quick' | 'named' = 'quick',
  env = {},
) {
  const metrics = `127.0.0.1:${metricsPort}`;
  const here: Record<string, string> = {
    '0.0.0.0:2000': metrics,
    'http://caddy:8081': `http://127.0.0.1:${originPort}`,
  };
  const args = shippedServices()[`${kind}-tunnel`].command.map((word: string) => here[word] ?? word);
  const script = join(import.meta.dirname, 'cloudflared.mjs');
  const child = spawn(process.execPath, [script, ...args], { env: { TUNNEL_TOKEN: 'token', ...env } });
  onTestFinished(() => end(child));
  const { hostname } = JSON.parse(String(await once(child.stdout, 'data')));
  return {
    hostname: hostname as string,
    edge: `http://${metrics}/edge`,
    stop: () => end(child),
    cut: () => fetch(`http://${metrics}/cut`),
    mend: () => fetch(`http://${metrics}/mend`),
  };
}

/** A `fetch` for which every name leads to one port on loopback. With an authority it speaks TLS, and verifies. */
export function fetchVia(port: number, ca?: Buffer): typeof fetch {
  return async (input, init) => {
    const wanted = new Request(input, init);
    const url = new URL(wanted.url);
    const outgoing = (ca ? secureRequest : plainRequest)({
      host: '127.0.0.1',
      port,
      ca,
      servername: url.hostname,
      agent: false,
      method: wanted.method,
      path: url.pathname + url.search,
      headers: { ...Object.fromEntries(wanted.headers), host: url.host },
    });
    const [reply] = await once(outgoing.end(Buffer.from(await wanted.arrayBuffer())), 'response');
    const body = [204, 304].includes(reply.statusCode) ? null : (Readable.toWeb(reply) as ReadableStream);
    return new Response(body, { status: reply.statusCode, headers: reply.headers });
  };
}
