import { expect, test } from 'vitest';
import { runtimeFeatures } from '../runtimes/features.ts';
import type { Deployment } from './deployment.ts';

export function features(deployment: Deployment) {
  const call = (name: string, args: Record<string, unknown> = {}) => deployment.agent.call(name, args);
  const sh = (command: string, workspace?: string) => deployment.agent.sh(command, { workspace });

  runtimeFeatures(deployment);

  test.each([
    ['typed/main.ts', 'export const size: string = 2;\n', "Type 'number' is not assignable to type 'string'"],
    ['typed/main.py', 'size: str = 2\n', 'is not assignable to declared type "str"'],
  ])("the image's language server finds the fault in %s", async (path, content, fault) => {
    await call('write_text_file', { path, content });
    expect((await call('lsp_query', { action: 'diagnostics', path })).text).toContain(fault);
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
