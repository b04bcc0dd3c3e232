import { beforeAll, describe, expect, test } from 'vitest';
import { declaredSurface } from '../api/declared.ts';
import type { Agent } from '../support/agent.ts';
import { useBerth } from '../support/berth.ts';
import { addPerson, type Person } from '../support/people.ts';

const berth = useBerth({ config: { policy: { rules: [{ tier: 'deny', command: 'git push' }] } } });

test('tools/list is at most 36 KB, and the same after calls and a restart', async () => {
  const listing = async () => JSON.stringify((await (await berth.connect(berth.token)).client.listTools()).tools);
  const first = await listing();
  expect(Buffer.byteLength(first)).toBeLessThanOrEqual(36_000);
  await berth.call('list_files');
  await berth.restart();
  expect(await listing()).toBe(first);
});

test('every tool is listed with a title of its own', async () => {
  const declared = (await declaredSurface()).tools.map(({ tool }) => tool.title);
  expect(new Set(declared).size).toBe(declared.length);
  for (const { name, title } of (await berth.agent.client.listTools()).tools)
    expect(title, name).toMatch(/^[A-Z].{3,29}$/);
});

test('descriptions describe, and give the model no orders', async () => {
  const orders =
    /\b(you (must|should)|important|make sure|be sure|do not|don't|please)\b|(^|[.;:] )(always|never|use|call|prefer) /i;
  const texts = (await declaredSurface()).tools.flatMap(({ tool, arguments: { jsonSchema } }) => [
    tool.description,
    ...(JSON.stringify(jsonSchema).match(/(?<="description":")[^"]*/g) ?? []),
  ]);
  expect(texts.filter((text) => orders.test(text))).toEqual([]);
});

test('what is not set up is neither listed nor callable', async () => {
  const names = await berth.agent.toolNames();
  for (const name of ['delegate_task', 'tool_execute']) {
    expect(names).not.toContain(name);
    expect((await berth.fail(name)).code).toBe('E_DISABLED');
  }
});

describe('compact mode', () => {
  let ada: Person;
  let agent: Agent;
  beforeAll(async () => {
    ada = await addPerson(berth, 'ada');
    ({ agent } = await ada.connect({ compact: true }));
  });

  test('lists three tools that lead to all the rest', async () => {
    expect(await agent.toolNames()).toEqual(['tools_list', 'tool_describe', 'tool_execute']);
    expect(agent.client.getInstructions()).toContain('tool_execute');
    expect((await agent.call('tools_list')).data.tools.map(({ name }) => name)).toEqual(await ada.agent.toolNames());
    expect((await agent.call('tools_list', { group: 'search' })).data.tools).toHaveLength(2);
    expect((await agent.call('tool_describe', { name: 'move_path' })).data.inputSchema.required).toEqual([
      'from',
      'to',
    ]);
  });

  test('runs and audits the inner tool, once for a request_id', async () => {
    const inner = JSON.stringify({ path: 'compact', content: 'x', append: true });
    const call = { name: 'write_text_file', arguments: inner, request_id: 'r' };
    expect(await agent.call('tool_execute', call)).toEqual(await agent.call('tool_execute', call));
    expect(berth.read('compact')).toBe('x');
    expect(berth.auditEntries().at(-1)).toMatchObject({ tool: 'write_text_file', outcome: 'repeated' });
    await agent.call('tool_execute', { name: 'list_files', request_id: 'a read takes none' });
  });

  test("holds the inner tool to the policy and to the token's scope", async () => {
    const run = (command: string) => ({ name: 'run_terminal_command', arguments: { command } });
    expect((await agent.fail('tool_execute', run('git push'))).code).toBe('E_DENIED');
    const { agent: reader } = await ada.connect({ compact: true, readOnly: true });
    expect((await reader.fail('tool_execute', run('true'))).code).toBe('E_DENIED');
    expect((await reader.call('tools_list')).text).not.toContain('write_text_file');
    expect((await agent.fail('tool_execute', { name: 'tool_execute' })).code).toBe('E_INVALID_ARGUMENT');
  });
});
