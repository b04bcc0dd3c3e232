import { join } from 'node:path';
import { expect, test } from 'vitest';
import { previewsVariables } from '../../server/features/previews/settings.ts';
import { fetchVia, startCaddy, startTunnel } from '../deploy/edge.ts';
import { freePort } from '../deploy/free-port.ts';
import { Agent } from '../support/agent.ts';
import { ownBerth } from '../support/berth.ts';
import { useChromium } from '../support/chromium.ts';
import { addPerson } from '../support/people.ts';
import { needs } from '../support/programs.ts';
import { installPackage, OFFLINE, openLink, share, startApp, Visitor, visit } from './support.ts';

const chromium = useChromium();
const PUBLIC = { ...OFFLINE, BERTH_PUBLIC_URL: 'https://berth.example.test' };

const SCAFFOLD = `mkdir site && cd site
echo '<!doctype html><title>Site</title><h1></h1><script type="module" src="/main.js"></script>' > index.html
echo "document.querySelector('h1').textContent = 'First'; import.meta.hot.accept();" > main.js`;

needs('caddy', 'chromium')(
  'a Vite app is made, checked and shared in four calls, and hot-reloads over HTTPS',
  async () => {
    const port = await freePort();
    const { ports, authority } = await startCaddy(`http://127.0.0.1:${port}`, 'public');
    const publicUrl = `https://berth.example.test:${ports.https}`;
    const env = { BERTH_PORT: `${port}`, BERTH_INGRESS: 'domain', BERTH_PREVIEW_DOMAIN: 'previews.example.test' };
    const berth = await ownBerth({ env: { ...OFFLINE, ...env, BERTH_PUBLIC_URL: publicUrl } }).open();
    // As `npx vite` leaves it: outside the project.
    installPackage(join(berth.files, 'tools'), 'vite');
    const secure = fetchVia(ports.https, authority());
    const agent = await Agent.connect(`${publicUrl}/mcp`, berth.token, { fetch: secure });

    await agent.sh(SCAFFOLD);
    const command = 'node ../tools/node_modules/vite/bin/vite.js';
    await agent.call('start_background_process', { command, cwd: 'site', wait_for_port: 5173 });
    const { data: checked } = await agent.call('browser_open', { port: 5173 });
    expect(checked).toMatchObject({ snapshot: expect.stringContaining('heading "First"'), consoleErrors: [] });
    const { url } = await share(agent, 5173);
    const { origin } = new URL(url);
    expect(origin).toMatch(/^https:\/\/[\w-]+\.previews\.example\.test:/);

    const page = await chromium.visitor({ ignoreHTTPSErrors: true });
    const connected = page.waitForEvent('console', (message) => message.text() === '[vite] connected.');
    await openLink(page, url);
    await page.getByRole('heading', { name: 'First' }).waitFor();
    await connected;
    await page.evaluate('window.neverReloaded = true');
    await agent.call('edit_text_file', {
      path: 'site/main.js',
      edits: [{ old_string: 'First', new_string: 'Second' }],
    });
    await page.getByRole('heading', { name: 'Second' }).waitFor();
    expect(await page.evaluate('window.neverReloaded')).toBe(true);
    expect(await page.context().cookies()).toMatchObject([
      { name: '__Host-berth_preview', domain: new URL(url).hostname, httpOnly: true, secure: true },
    ]);

    const stranger = await chromium.visitor({ ignoreHTTPSErrors: true });
    for (const [address, status] of [
      [origin, 403],
      [`${origin}/main.js`, 403],
      [url, 410],
    ] as const) {
      expect((await stranger.goto(address))?.status()).toBe(status);
    }
    expect((await secure(origin)).status).toBe(403);
    await expect(secure(origin.replace('5173-', '5174-'))).rejects.toThrow(/alert|TLS|SSL/i);
  },
);

needs('caddy')('a named tunnel serves previews by a pattern beside Berth itself', async () => {
  const env = { ...PUBLIC, BERTH_INGRESS: 'named-tunnel', BERTH_PREVIEW_DOMAIN: '<label>-berth.example.test' };
  const berth = await ownBerth({ env }).open();
  const { ports } = await startCaddy(berth.url, 'private');
  const metrics = await freePort();
  await startTunnel(metrics, ports.tunnel, 'named');
  await startApp(berth, 3000);
  const { origin, pathname, search } = new URL((await share(berth.agent, 3000)).url);
  expect(origin).toMatch(/^https:\/\/3000-\w+-berth\.example\.test$/);
  const edge = fetchVia(metrics);
  const entered = await edge(`${origin}/edge${pathname}${search}`, { method: 'POST' });
  const cookie = entered.headers.get('set-cookie')!.split(';')[0]!;
  expect(await (await edge(`${origin}/edge/`, { headers: { cookie } })).text()).toContain('App on 3000');
  expect((await edge(`${origin}/edge/`, { headers: { cookie: cookie.replace('__Host-', '') } })).status).toBe(403);
  expect((await edge('https://berth.example.test/edge/health')).status).toBe(200);
});

needs('caddy')('on a quick tunnel a second one serves one app at a time, and says so', async () => {
  const [metrics, previewMetrics, port] = [await freePort(), await freePort(), await freePort()];
  const { ports } = await startCaddy(`http://127.0.0.1:${port}`, 'private');
  await startTunnel(metrics, ports.tunnel);
  const env = {
    ...OFFLINE,
    BERTH_PORT: `${port}`,
    BERTH_INGRESS: 'quick-tunnel',
    BERTH_TUNNEL_METRICS_URL: `http://127.0.0.1:${metrics}`,
    BERTH_PREVIEW_TUNNEL_METRICS_URL: `http://127.0.0.1:${previewMetrics}`,
  };
  const berth = await ownBerth({ env }).open();
  await Promise.all([startApp(berth, 3000), startApp(berth, 3001)]);
  const attempt = async () => (await berth.attempt('share_preview', { port: 3000, confirm_public: true })).text;
  expect(await attempt()).toMatch(/^E_PREVIEW_UNAVAILABLE.*not up yet/);
  const tunnel = await startTunnel(previewMetrics, ports.tunnel);
  await expect.poll(attempt).toContain(`https://${tunnel.hostname}/`);

  const first = await visit(berth, 3000);
  expect(await (await fetch(`${tunnel.edge}/`, { headers: { cookie: first.cookie } })).text()).toContain('App on 3000');
  expect((await first.send('/sw.js', { headers: { 'service-worker': 'script' } })).status).toBe(403);

  const { url, note } = await share(berth.agent, 3001);
  expect(note).toMatch(new RegExp(`one app at a time.*${first.id}`));
  expect((await first.send('/')).status).toBe(403);
  const { headers } = await first.send(new Visitor(berth, url).linkPath, {
    method: 'POST',
    headers: { cookie: 'old=1' },
  });
  expect(headers['clear-site-data']).toBe('"cache", "storage"');
  expect(headers['set-cookie']![0]).toMatch(/^old=;.*Max-Age=0/);

  const ada = await addPerson(berth, 'ada');
  expect((await ada.agent.fail('share_preview', { port: 3000, confirm_public: true })).code).toBe('E_BUSY');

  await tunnel.stop();
  await startTunnel(previewMetrics, ports.tunnel);
  await expect.poll(async () => (await berth.api('GET', '/api/previews')).previews).toEqual([]);
});

test("with the operator's own ingress, previews need a wildcard or a second address", async () => {
  const berth = await ownBerth({ env: PUBLIC }).open();
  await startApp(berth, 3000);
  const { code, message } = await berth.fail('share_preview', { port: 3000, confirm_public: true });
  expect([code, message]).toEqual(['E_PREVIEW_UNAVAILABLE', expect.stringContaining('BERTH_PREVIEW_DOMAIN')]);

  berth.env.BERTH_PREVIEW_URL = 'https://berth.example.test:8443';
  await expect(berth.restart()).rejects.toThrow("not one of Berth's own");

  berth.env.BERTH_PREVIEW_URL = 'https://preview.example.test';
  await berth.start();
  const { url } = await share(berth.agent, 3000);
  expect(url).toMatch(/^https:\/\/preview\.example\.test\//);

  const edge = { 'x-edge-secret': 'e'.repeat(32) };
  berth.env.BERTH_EDGE_SECRET = edge['x-edge-secret'];
  await berth.restart();
  const visitor = await new Visitor(berth, url).enter(edge);
  expect((await visitor.send('/x')).status).toBe(403);
  expect((await visitor.seen('/x', { headers: edge })).headers).not.toHaveProperty('x-edge-secret');
});

test('the preview domain is read as people type it', () => {
  const read = (text: string) => previewsVariables.BERTH_PREVIEW_DOMAIN.safeParse(text).data;
  for (const typed of [
    'example.com',
    ' *.Example.com. ',
    'https://example.com/',
    '.example.com',
    '<label>.example.com',
  ]) {
    expect(read(typed)).toBe('*.example.com');
  }
  for (const wrong of ['a.*.example.com', 'example.com:8443', '*', '10.0.0.1', 'example.com/path']) {
    expect(read(wrong)).toBeUndefined();
  }
});
