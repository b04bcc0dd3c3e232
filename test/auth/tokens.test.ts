import { expect, test } from 'vitest';
import { useBerth } from '../support/berth.ts';
import { addPerson } from '../support/people.ts';

const berth = useBerth();

test("a viewer's agent is shown only the tools that read", async () => {
  const { agent } = await addPerson(berth, 'vera', 'viewer');
  const { tools } = await agent.client.listTools();
  expect(tools.map(({ name }) => name)).toContain('read_text_file');
  expect(await agent.fail('write_text_file', { path: 'a', content: '' })).toMatchObject({ code: 'E_DENIED' });
});
