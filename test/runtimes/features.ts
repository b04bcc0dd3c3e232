import { expect, test } from 'vitest';
import { fetchVia } from '../deploy/edge.ts';
import type { Agent } from '../support/agent.ts';

/** The features that lean on the runtime, for an engine or a cluster. Their own suites cover the rest on the local one. */
export function runtimeFeatures(berth: { agent: Agent; port: number }, workspaceForBrowser?: () => Promise<string>) {
  const call = (name: string, args: Record<string, unknown> = {}) => berth.agent.call(name, args);

  async function serveSite(port: number, workspace?: string) {
    const reply = 'reply.setHeader("content-type", "text/html").end("<h1>Served from inside</h1>")';
    const command = `node -e 'require("http").createServer((_, reply) => ${reply}).listen(${port}, "127.0.0.1")'`;
    const { id } = await berth.agent.startUntil(command, { wait_for_port: port, workspace });
    return () => call('stop_background_process', { id });
  }

  test("a preview reaches a server on the workspace's loopback", async () => {
    const stop = await serveSite(8100);
    const { id, url } = (await call('share_preview', { port: 8100, confirm_public: true })).data;
    const send = fetchVia(berth.port);
    const cookie = (await send(url, { method: 'POST' })).headers.getSetCookie().at(-1)!.split(';')[0]!;
    const page = new URL('/', url);
    expect(await (await send(page, { headers: { cookie } })).text()).toContain('Served from inside');
    expect((await send(page)).ok).toBe(false);
    await call('stop_preview', { id });
    await stop();
  });

  test("the image's Chromium opens a page", async () => {
    const workspace = await workspaceForBrowser?.();
    const stop = await serveSite(8101, workspace);
    const { data, text } = await call('browser_open', { port: 8101, workspace });
    expect(text).toContain('Served from inside');
    expect((await call('browser_screenshot', { session_id: data.sessionId })).images).toHaveLength(1);
    await call('browser_close', { session_id: data.sessionId });
    await stop();
  });

  test('a checkpoint brings a file back', async () => {
    await berth.agent.sh('echo first > draft');
    const { id } = (await call('create_checkpoint')).data;
    await berth.agent.sh('rm draft');
    await call('restore_checkpoint', { id, paths: ['draft'] });
    expect(await berth.agent.sh('cat draft')).toBe('first\n');
  });
}
