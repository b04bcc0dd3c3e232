import { expect, test } from 'vitest';
import { fetchVia } from '../deploy/edge.ts';
import type { Installation } from './installation.ts';

/** The features that lean on the runtime. Their own suites cover the rest on the local one. */
export function features(berth: Installation) {
  const call = (name: string, args: Record<string, unknown> = {}) => berth.agent.call(name, args);
  const sh = (command: string, workspace?: string) => berth.agent.sh(command, { workspace });

  async function serveSite(port: number) {
    const reply = 'reply.setHeader("content-type", "text/html").end("<h1>Served from a pod</h1>")';
    const command = `node -e 'require("http").createServer((_, reply) => ${reply}).listen(${port}, "127.0.0.1")'`;
    const { id } = await berth.agent.startUntil(command, { wait_for_port: port });
    return () => call('stop_background_process', { id });
  }

  test("a preview reaches a server on the pod's loopback", async () => {
    const stop = await serveSite(8100);
    const { id, url } = (await call('share_preview', { port: 8100, confirm_public: true })).data;
    const send = fetchVia(berth.port);
    const cookie = (await send(url, { method: 'POST' })).headers.getSetCookie().at(-1)!.split(';')[0]!;
    expect(await (await send(new URL('/', url), { headers: { cookie } })).text()).toContain('Served from a pod');
    await call('stop_preview', { id });
    await stop();
  });

  test('Chromium opens a page', async () => {
    const stop = await serveSite(8101);
    const { data, text } = await call('browser_open', { port: 8101 });
    expect(text).toContain('Served from a pod');
    await call('browser_close', { session_id: data.sessionId });
    await stop();
  });

  test('a checkpoint brings a file back', async () => {
    await sh('echo first > draft');
    const { id } = (await call('create_checkpoint')).data;
    await sh('rm draft');
    await call('restore_checkpoint', { id, paths: ['draft'] });
    expect(await sh('cat draft')).toBe('first\n');
  });

  test('an idle workspace gives its pod back, and wakes with its files', async () => {
    await sh('echo kept | tee ~/kept > kept; chmod 600 kept', 'drowsy');
    await expect.poll(() => berth.names('pods')).not.toContain('named-drowsy');
    expect(await sh('cat kept ~/kept; stat -c %a kept', 'drowsy')).toBe('kept\nkept\n600\n');
  });

  test('a pool hands over a pod that already runs, with a copy of one set-up', async () => {
    const setup = 'echo $RANDOM$RANDOM | tee ~/.toolrc > log';
    await berth.api('PUT', '/api/templates/app', { setup, pool: 1 });
    const template = async () => (await berth.api('GET', '/api/managed-templates')).templates[0];
    await expect.poll(template).toMatchObject({ pool: { ready: 1 } });
    const waiting = await berth.names('pods');
    await call('create_workspace', { name: 'pooled', template: 'app' });
    await berth.api('DELETE', '/api/templates/app');
    expect(waiting).toContain((await berth.podOf('pooled')).metadata.name);
    expect(await sh('cat log ~/.toolrc', 'pooled')).toMatch(/^(\d+\n)\1$/);
    await call('delete_workspace', { name: 'pooled' });
  });

  test('an image that cannot be pulled is named', async () => {
    const { text } = await berth.agent.fail('list_background_processes', { workspace: 'unpullable' });
    expect(text).toContain('The image localhost:1/no-such-image:1 cannot be pulled');
  });
}
