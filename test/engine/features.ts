import { expect, test } from 'vitest';
import { fetchVia } from '../deploy/edge.ts';
import type { Deployment } from './deployment.ts';

/** The features that lean on the runtime. Their own suites cover the rest on the local one. */
export function features(deployment: Deployment) {
  const call = (name: string, args: Record<string, unknown> = {}) => deployment.agent.call(name, args);
  const sh = (command: string, workspace?: string) => deployment.agent.sh(command, { workspace });

  async function serveSite(port: number) {
    await call('write_text_file', { path: 'site/index.html', content: '<h1>Served from a container</h1>' });
    const command = `python3 -m http.server --bind 127.0.0.1 --directory site ${port}`;
    const { id } = await deployment.agent.startUntil(command, { wait_for_port: port });
    return () => call('stop_background_process', { id });
  }

  test('a preview reaches a server on the loopback of a container, through Caddy', async () => {
    const stop = await serveSite(8100);
    const { id, url } = (await call('share_preview', { port: 8100, confirm_public: true })).data;
    const send = fetchVia(deployment.port);
    const entered = await send(url, { method: 'POST' });
    const cookie = entered.headers.getSetCookie().at(-1)!.split(';')[0]!;
    const page = new URL('/', url);
    expect(await (await send(page, { headers: { cookie } })).text()).toContain('Served from a container');
    expect((await send(page)).ok).toBe(false);
    await call('stop_preview', { id });
    await stop();
  });

  test("the image's Chromium opens a page", async () => {
    const stop = await serveSite(8101);
    const { data, text } = await call('browser_open', { port: 8101 });
    expect(text).toContain('Served from a container');
    expect((await call('browser_screenshot', { session_id: data.sessionId })).images).toHaveLength(1);
    await call('browser_close', { session_id: data.sessionId });
    await stop();
  });

  test.each([
    ['typed/main.ts', 'export const size: string = 2;\n', "Type 'number' is not assignable to type 'string'"],
    ['typed/main.py', 'size: str = 2\n', 'is not assignable to declared type "str"'],
  ])("the image's language server finds the fault in %s", async (path, content, fault) => {
    await call('write_text_file', { path, content });
    expect((await call('lsp_query', { action: 'diagnostics', path })).text).toContain(fault);
  });

  test('a checkpoint brings a file back', async () => {
    await sh('echo first > draft');
    const { id } = (await call('create_checkpoint')).data;
    await sh('rm draft');
    await call('restore_checkpoint', { id, paths: ['draft'] });
    expect(await sh('cat draft')).toBe('first\n');
  });

  test('a disposable workspace has its own container and figures, and purging it leaves nothing', async () => {
    await call('create_workspace', { name: 'scratch' });
    expect(await sh('mkdir locked && touch locked/file && chmod 0 locked && ls', 'scratch')).toBe('locked\n');
    const listed = JSON.parse(await deployment.berth('workspace', 'list', '--json'));
    const { id, status, memoryBytes } = listed.find((view: any) => view.name === 'scratch');
    expect([status, memoryBytes > 2 ** 20]).toEqual(['running', !deployment.rootless]);
    expect(await deployment.workspaceContainers(id)).toHaveLength(1);

    await call('delete_workspace', { name: 'scratch' });
    expect(await deployment.workspaceContainers(id)).toEqual([]);
    await deployment.berth('workspace', 'purge', id);
    expect(await deployment.onHost(`find data -name ${id}`)).toBe('');
  });
}
