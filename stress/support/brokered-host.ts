import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { createServer } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { CERTIFICATE } from '../../test/broker/certificate.ts';
import { listen, TEST_RESOLVER } from '../../test/support/loopback.ts';
import type { Client } from './client.ts';
import type { Run } from './run.ts';
import { type Target, type TargetOptions, withTarget } from './target.ts';

const VALUE = 'the-value-of-the-brokered-secret';

/** The settings of a workspace that can reach the host, and nothing else. */
export const REACHES_HOST = { network: 'allowlist' };

/** An HTTPS API on loopback that echoes its credential, which workspaces hold only as a placeholder. */
export class BrokeredHost {
  /** The `Authorization` header of each request, by its path. */
  private readonly received = new Map<string, (string | undefined)[]>();
  private host = '';

  async start(folder: string): Promise<() => void> {
    execFileSync('sh', ['-ec', CERTIFICATE], { cwd: folder, stdio: 'pipe' });
    const [key, cert] = ['key.pem', 'cert.pem'].map((name) => readFileSync(join(folder, name)));
    const server = createServer({ key, cert }, (request, response) => this.answer(request, response));
    this.host = `api.test:${await listen(server)}`;
    return () => server.close().closeAllConnections();
  }

  async admit(target: Target, workspaces: string[]): Promise<void> {
    const { host } = this;
    for (const workspace of workspaces)
      await target.operator('POST', '/api/network/rules', { host, private: true, workspace });
    await target.operator('PUT', '/api/secrets/:name', { name: 'API_KEY', value: VALUE, workspaces, hosts: [host] });
  }

  /** False if curl failed. Otherwise the host got the value, once, and the workspace the placeholder. */
  async request(client: Client, word: string, codings = 0): Promise<boolean> {
    const url = `https://${this.host}/${word}/${codings}`;
    // The reply is compared in the workspace, since a result would be masked.
    const command = `reply=$(curl -fs --compressed -H "Authorization: Bearer $API_KEY" ${url}) || exit 0
      [[ $API_KEY == berth_placeholder_* && $reply == "${word} Bearer $API_KEY" ]] && echo placeholder || echo "$reply"`;
    const stdout = await client.sh(command);
    const received = this.received.get(word);
    this.received.delete(word);
    if (stdout || received) assert.deepEqual(received, [`Bearer ${VALUE}`]);
    if (stdout) assert.equal(stdout, 'placeholder\n');
    return Boolean(stdout);
  }

  private answer({ url = '', headers: { authorization } }: IncomingMessage, response: ServerResponse): void {
    const [, word = '', count] = url.split('/');
    this.received.set(word, [...(this.received.get(word) ?? []), authorization]);
    const codings = Array<string>(Number(count)).fill('gzip');
    if (codings.length > 0) response.setHeader('content-encoding', codings.join());
    response.end(codings.reduce((body: Buffer) => gzipSync(body), Buffer.from(`${word} ${authorization}`)));
  }
}

/** As `withTarget`, with a server that finds and trusts the host. It resolves no other name. */
export async function withBrokeredHost(
  run: Run,
  options: TargetOptions,
  use: (target: Target, host: BrokeredHost) => Promise<void>,
): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), 'berth-host-'));
  const host = new BrokeredHost();
  const stop = await host.start(folder);
  const env = { ...options.env, ...TEST_RESOLVER, BERTH_CA_FILE: join(folder, 'cert.pem') };
  try {
    await withTarget(run, { ...options, env }, (target) => use(target, host));
  } finally {
    stop();
    rmSync(folder, { recursive: true });
  }
}
