import { expect, test } from 'vitest';
import type { CatalogEntry } from '../../../server/kernel/calls/catalog.ts';
import type { Agent } from '../../support/agent.ts';
import { needs } from '../../support/programs.ts';
import { argumentsFor } from './samples.ts';
import { bearer, ID_FIELD, MARK, PRIVATE, type Scene, SHARED } from './scene.ts';

export function testTools(scene: Scene, tools: CatalogEntry[]) {
  const { berth } = scene;
  const callable = tools.filter(({ tool }) => tool.name !== 'tool_execute');

  const offeredTo = async (agent: Agent) => (await agent.call('tools_list')).data.tools.map(({ name }) => name);

  /** Under each of its names, and through compact mode. */
  async function expectToolRefusal(
    agent: Agent,
    { tool }: CatalogEntry,
    args: Record<string, unknown>,
    codes: string[],
  ) {
    const ways = [tool.name, ...(tool.aliases ?? [])].map((name) => [name, args] as const);
    for (const [name, given] of [...ways, ['tool_execute', { name: tool.name, arguments: args }] as const]) {
      const { isError, data, text } = await agent.attempt(name, given);
      const attempt = `${name} ${JSON.stringify(given)}`;
      if (!isError || !codes.includes(data.code)) scene.faults.push(`${attempt} gave ${text.slice(0, 200)}`);
      scene.checkSilence(attempt, text + JSON.stringify(data));
    }
  }

  async function expectIdsRefused(agent: Agent, workspace: string, ids: string[]) {
    for (const entry of callable.filter(({ tool }) => tool.name !== 'move_path')) {
      for (const field of Object.keys(entry.tool.input).filter((name) => ID_FIELD.test(name))) {
        for (const id of ids)
          await expectToolRefusal(agent, entry, argumentsFor(entry, workspace, { [field]: id }), ['E_NOT_FOUND']);
      }
    }
  }

  test('refuse no token, an ended one, and the credentials of a person', async () => {
    const credentials = [{}, ...Object.values(scene.ended), scene.owner.headers, bearer(scene.adminToken)];
    for (const headers of credentials) {
      const replies = tools.map(async (entry) => {
        const params = { name: entry.tool.name, arguments: argumentsFor(entry, PRIVATE) };
        const response = await fetch(`${berth.url}/mcp`, {
          method: 'POST',
          headers: { ...headers, 'content-type': 'application/json' },
          body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params }),
        });
        await response.text();
        if (![401, 429].includes(response.status)) scene.faults.push(`${params.name} gave ${response.status}`);
      });
      await Promise.all(replies);
    }
  });

  test('change nothing for a viewer or a read-only token, whatever they are annotated as', async () => {
    for (const agent of [scene.viewer.agent, scene.readOnlyAgent]) {
      const listed = await offeredTo(agent);
      for (const entry of callable.filter(({ tool }) => tool.group !== 'tasks')) {
        const args = argumentsFor(entry, SHARED);
        if (listed.includes(entry.tool.name)) await agent.attempt(entry.tool.name, args);
        else await expectToolRefusal(agent, entry, args, ['E_DENIED', 'E_DISABLED']);
      }
    }
  });

  test("refuse a token for another group, even Ann's", async () => {
    for (const entry of callable.filter(({ tool }) => !['info', 'tasks'].includes(tool.group)))
      await expectToolRefusal(scene.infoAgent, entry, argumentsFor(entry, PRIVATE), ['E_DENIED']);
  });

  test("refuse Ann's workspace to another member, and to her own token or address for another workspace", async () => {
    const pinned = await berth.connect(scene.ann.token, '/mcp/default');
    for (const agent of [scene.outsider.agent, scene.elsewhereAgent, pinned]) {
      for (const entry of callable) {
        const { name, input, usesWorkspace } = entry.tool;
        const field =
          name === 'delete_workspace' ? 'name' : Object.keys(input).find((key) => key.endsWith('workspace'));
        if (!usesWorkspace && !field) continue;
        const args = argumentsFor(entry, PRIVATE, field && { [field]: PRIVATE });
        const isOffered = entry.tool.availableTo === undefined || (await offeredTo(agent)).includes(name);
        await expectToolRefusal(agent, entry, args, isOffered ? ['E_NOT_FOUND', 'E_DENIED'] : ['E_DISABLED']);
      }
    }
  });

  test("refuse another member at the address of Ann's workspace", async () => {
    const agent = await berth.connect(scene.outsider.token, `/mcp/${PRIVATE}`);
    expect(agent.client.getInstructions()).not.toContain(MARK);
    const offered = await offeredTo(scene.outsider.agent);
    for (const entry of callable.filter(({ tool }) => tool.usesWorkspace)) {
      const code = offered.includes(entry.tool.name) ? 'E_NOT_FOUND' : 'E_DISABLED';
      await expectToolRefusal(agent, entry, argumentsFor(entry, PRIVATE), [code]);
    }
  });

  // Before the attempts with ids, which a workspace's recent calls would quote.
  test("list nothing of Ann's to another member", async () => {
    for (const entry of callable.filter(({ tool }) => tool.annotations.readOnlyHint)) {
      const reply = await scene.outsider.agent.attempt(entry.tool.name, argumentsFor(entry, 'default'));
      scene.checkSilence(entry.tool.name, JSON.stringify(reply), [SHARED, ...scene.idsIn(SHARED)]);
    }
  });

  test("refuse another member Ann's ids, by way of a workspace that they do see", () =>
    expectIdsRefused(scene.outsider.agent, 'default', [...scene.idsIn(PRIVATE), ...scene.idsIn(SHARED, ['browser'])]));

  test("refuse a teammate Ann's tasks and previews in a shared workspace", () =>
    expectIdsRefused(scene.teammate.agent, SHARED, scene.idsIn(SHARED, ['task', 'preview'])));

  needs('chromium')("refuse a teammate Ann's browser in a shared workspace", async () => {
    const session_id = scene.ids[SHARED]!.browser!;
    await expectIdsRefused(scene.teammate.agent, SHARED, [session_id]);
    expect((await scene.ann.agent.call('browser_snapshot', { workspace: SHARED, session_id })).text).toContain(MARK);
  });
}
