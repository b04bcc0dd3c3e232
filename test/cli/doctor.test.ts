import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer, request, type Server } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { pino } from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { judgeFreeSpace } from '../../server/features/doctor/machine-checks.ts';
import { reachChecks } from '../../server/features/doctor/reach-checks.ts';
import { runChecks } from '../../server/features/doctor/run-checks.ts';
import { ok } from '../../server/lib/check.ts';
import { type Berth, ownBerth } from '../support/berth.ts';
import { needs } from '../support/programs.ts';

async function doctor(berth: Berth) {
  const { stdout, exitCode } = await berth.cli('doctor', '--json');
  const { findings } = JSON.parse(stdout);
  for (const each of findings) if (/failed|warning/.test(each.status)) expect(each.remedy).toBeTruthy();
  return { exitCode, ...Object.fromEntries(findings.map((each: any) => [each.name, each])) } as any;
}

async function listen(server: Server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return (server.address() as AddressInfo).port;
}

test('a healthy server passes with a real call, which leaves no token; an old token is a warning', async () => {
  const berth = await ownBerth().open();
  const passed = { status: 'ok' };
  expect(await doctor(berth)).toMatchObject({
    exitCode: 0,
    mounts: passed,
    workspace: passed,
    mcp: passed,
    tokens: passed,
  });
  expect(berth.auditEntries()).toContainEqual(
    expect.objectContaining({ tool: 'workspace_info', token: 'berth doctor' }),
  );

  const database = new Sqlite(join(berth.dataDir, 'berth.db'));
  expect(database.prepare('SELECT name FROM tokens').pluck().all()).toEqual(['BERTH_TOKEN']);
  database.exec('UPDATE tokens SET created_at = created_at - 100 * 86400000').close();
  const { stdout, exitCode } = await berth.cli('doctor');
  expect([exitCode, stdout]).toEqual([0, expect.stringMatching(/WARN +tokens +"BERTH_TOKEN" is 100 days old/)]);
});

test('a stopped server, an absent engine and a wrong setting each fail', async () => {
  const berth = ownBerth();
  expect(await doctor(berth)).toMatchObject({ exitCode: 1, server: { status: 'failed' }, mcp: { status: 'skipped' } });
  Object.assign(berth.env, { BERTH_RUNTIME: 'docker', DOCKER_HOST: `unix://${berth.dir}/none.sock` });
  berth.env.BERTH_DATA_DIR = join(berth.dir, 'other');
  expect((await doctor(berth)).engine).toMatchObject({
    status: 'failed',
    detail: expect.stringContaining('not answering'),
  });
  writeFileSync(join(berth.dir, '.env'), '\nBERTH_LOG_LEVEL=loud\n');
  expect((await doctor(berth)).settings.detail).toContain('.env:2: BERTH_LOG_LEVEL');
});

needs('openssl')(
  'the way through a proxy is judged by its certificate and by what it answers',
  async () => {
    const berth = ownBerth();
    const [key, cert] = [join(berth.dir, 'key.pem'), join(berth.dir, 'cert.pem')];
    const subject = ['-subj', '/CN=test', '-addext', 'subjectAltName=IP:127.0.0.1', '-keyout', key, '-out', cert];
    execFileSync('openssl', ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-days', '31', ...subject], {
      stdio: 'pipe',
    });
    let fault: 'none' | 'drops the token' | 'redirects' | 'is another site' = 'none';
    const proxy = createTlsServer({ key: readFileSync(key), cert: readFileSync(cert) }, (incoming, reply) => {
      if (fault === 'redirects') return void reply.writeHead(302, { location: '/login' }).end();
      if (fault === 'is another site') return void reply.end('<html>');
      const { method, headers } = incoming;
      headers['x-forwarded-for'] = '192.0.2.1';
      if (fault === 'drops the token') delete headers.authorization;
      const onward = request(berth.url + incoming.url, { method, headers }, (answer) =>
        answer.pipe(reply.writeHead(answer.statusCode!, answer.headers)),
      );
      incoming.pipe(onward.on('error', () => reply.destroy()));
    });
    berth.env.BERTH_PUBLIC_URL = `https://127.0.0.1:${await listen(proxy)}`;
    await berth.start();
    const untrusted = await doctor(berth);
    expect([untrusted.certificate.detail, untrusted.mcp.status]).toEqual([
      expect.stringContaining('SELF_SIGNED'),
      'failed',
    ]);

    berth.env.NODE_EXTRA_CA_CERTS = cert;
    await berth.restart();
    expect(await doctor(berth)).toMatchObject({ exitCode: 0, certificate: { detail: 'valid for 30 more days' } });
    const call = async () => (await berth.api('POST', '/api/doctor')).findings.find((each: any) => each.name === 'mcp');
    fault = 'drops the token';
    expect((await call()).remedy).toContain('Authorization header');
    fault = 'redirects';
    expect((await call()).remedy).toContain('redirects');
    fault = 'is another site';
    expect((await call()).detail).toContain('does not answer as an MCP server');
    fault = 'none';
    berth.env.BERTH_PUBLIC_TOKENS = 'false';
    await berth.restart();
    expect(await call()).toMatchObject({ status: 'ok', detail: expect.stringContaining('only OAuth') });
    proxy.close().closeAllConnections();
    expect((await call()).detail).toContain('cannot be reached');
  },
  120_000,
);

test('a tunnel is asked whether it is connected', async () => {
  let status = 503;
  const cloudflared = createServer((incoming, reply) =>
    incoming.url === '/ready' ? reply.writeHead(status).end() : reply.writeHead(404).end(),
  );
  const metrics = `http://127.0.0.1:${await listen(cloudflared)}`;
  const signal = AbortSignal.timeout(20_000);
  const settings = { BERTH_INGRESS: 'quick-tunnel', BERTH_TUNNEL_METRICS_URL: metrics };
  const tunnel = reachChecks({ settings, addresses: { isListening: true } } as any).find(
    ({ name }) => name === 'tunnel',
  )!;
  expect(await tunnel.run(signal)).toMatchObject({ status: 'failed', remedy: expect.stringContaining('7844') });
  status = 200;
  expect(await tunnel.run(signal)).toMatchObject({ status: 'ok' });
});

test('a check that throws fails alone, and little disk space warns before it fails', async () => {
  const checks = [
    { name: 'broken', run: () => Promise.reject(new Error('no')) },
    { name: 'next', run: () => ok('fine') },
  ];
  expect((await runChecks(checks, pino({ level: 'silent' }))).map(({ status }) => status)).toEqual(['failed', 'ok']);
  expect([1e8, 1e9, 1e10].map((bytes) => judgeFreeSpace(bytes).status)).toEqual(['failed', 'warning', 'ok']);
});
