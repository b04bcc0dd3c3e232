import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { startCaddy } from '../deploy/edge.ts';
import type { Berth } from '../support/berth.ts';
import { Laptop } from './laptop.ts';

export const PUBLIC_HOST = 'berth.localhost';

export const laptopOf = (berth: Berth, name: string, env = {}) => new Laptop(join(berth.dir, name), env);

/** A laptop that reaches the server by HTTPS alone, through a real Caddy that lasts for the current test. */
export async function laptopBehindCaddy(berth: Berth, name: string) {
  const { ports, authority } = await startCaddy(berth.url, 'public');
  const trusted = join(berth.dir, `${name}.crt`);
  writeFileSync(trusted, await expect.poll(authority).toBeTruthy().then(authority));
  const preload = `--require ${JSON.stringify(join(import.meta.dirname, 'loopback-names.cjs'))}`;
  const laptop = laptopOf(berth, name, { NODE_EXTRA_CA_CERTS: trusted, NODE_OPTIONS: preload });
  return { laptop, url: `https://${PUBLIC_HOST}:${ports.https}` };
}

export async function scriptOf(berth: Berth, member: string, scope = {}) {
  const { id, secret } = await berth.api('POST', '/api/tokens', { name: 'script', kind: 'admin', member, scope });
  return { id, secret, laptop: laptopOf(berth, id, { BERTH_URL: berth.url, BERTH_API_TOKEN: secret }) };
}

export async function runningIn(berth: Berth, workspace = 'default') {
  const { processes } = await berth.api('GET', '/api/workspaces/:workspace/processes', { workspace });
  return processes.filter(({ status, childrenRunning }) => status === 'running' || childrenRunning);
}

/** Starts a server in the default workspace that answers, once its input has ended, with all of it in upper case. */
export async function startShouter(berth: Berth, port: number) {
  const script = `require('net').createServer({allowHalfOpen: true}, (s) => { const all = []; s.on('error', () => {}).on('data', (d) => all.push(d)).on('end', () => s.end(String(Buffer.concat(all)).toUpperCase())) }).listen(${port}, '127.0.0.1')`;
  const { data } = await berth.call('start_background_process', {
    command: `node -e "${script}"`,
    wait_for_port: port,
  });
  return () => berth.call('stop_background_process', { id: data.id });
}
