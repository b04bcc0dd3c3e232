import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { type AddressInfo, connect } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { createServer } from 'node:tls';
import { expect, onTestFinished } from 'vitest';
import { ownBerth } from '../support/berth.ts';
import { needs } from '../support/programs.ts';
import { NotionStandIn, TOKEN } from './stand-in/server.ts';

needs('openssl')('over HTTPS files go up and down, and an untrusted certificate gets no request', async () => {
  const notion = await new NotionStandIn().start();
  const berth = ownBerth({ env: { NOTION_TOKEN: TOKEN, NOTION_ROOT_PAGE_ID: notion.addPage('Home').id } });
  const [key, cert] = [join(berth.dir, 'key.pem'), join(berth.dir, 'cert.pem')];
  const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost';
  execFileSync('openssl', [...request.split(' '), '-keyout', key, '-out', cert], { stdio: 'ignore' });
  const plainPort = Number(new URL(notion.url).port);
  const front = createServer({ key: readFileSync(key), cert: readFileSync(cert) }, (socket) =>
    pipeline(socket, connect(plainPort, '127.0.0.1'), socket, () => {}),
  );
  onTestFinished(() => {
    front.close();
    notion.stop();
  });
  await once(front.listen(0, '127.0.0.1'), 'listening');
  notion.url = `https://localhost:${(front.address() as AddressInfo).port}`;
  berth.env.NOTION_BASE_URL = `${notion.url}/v1/`;

  await berth.open();
  const verdict = await berth.api('POST', '/api/notion/connections/:name/check', { name: 'default' });
  expect(verdict).toMatchObject({ status: 'failed', detail: expect.stringContaining('SELF_SIGNED') });
  expect(notion.requests).toEqual([]);

  berth.env.NODE_EXTRA_CA_CERTS = cert;
  await berth.restart();
  berth.write({ 'rows.csv': 'a,b\n'.repeat(500_000) });
  const { pageId } = (await berth.call('notion_publish', { path: 'rows.csv' })).data;
  await berth.call('notion_export', { source: pageId, path: 'back.md' });
  expect(berth.read('back.files/rows.csv') === berth.read('rows.csv')).toBe(true);
});
