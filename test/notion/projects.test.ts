import { expect, test } from 'vitest';
import { addPerson } from '../support/people.ts';
import { outline, titleOf } from './stand-in/content.ts';
import { urlOf } from './stand-in/protocol.ts';
import { useNotion } from './support.ts';

const { notion, berth, root, written } = useNotion((notion) => ({
  config: {
    projects: {
      'Web Shop': {
        description: 'Sells tea.',
        status: 'In beta',
        stack: ['TypeScript', 'PostgreSQL'],
        context: 'Prices are in cents.',
        constraints: ['No new dependencies.'],
        decisions_page: urlOf(notion.addSource('Decisions', { Decision: 'title' }).databaseId),
      },
      Blog: {},
    },
  },
}));

test('projects come from the configuration, and are found however their name is typed', async () => {
  expect((await berth.call('project_list_apps')).text).toBe('Web Shop (In beta) - Sells tea.\nBlog');
  const { data, text } = await berth.call('project_get_context', { projectName: ' web-shop' });
  expect(data).toMatchObject({
    name: 'Web Shop',
    stack: ['TypeScript', 'PostgreSQL'],
    context: 'Prices are in cents.',
  });
  expect(text).toMatch(/Stack: TypeScript, PostgreSQL[\s\S]*Prices are in cents/);
  expect((await berth.fail('project_get_context', { projectName: 'Web Ship' })).message).toContain(
    'nearest is "Web Shop"',
  );
});

test("a prompt has the goal, the context, and both the project's and the caller's constraints", async () => {
  const args = { projectName: 'Web Shop', goal: 'Add coupons.', constraints: ['Keep the API.'] };
  const { prompt } = (await berth.call('codex_generate_prompt', args)).data;
  expect(prompt).toMatch(/Add coupons\.[\s\S]*Prices are in cents\.[\s\S]*- No new dependencies\.\n- Keep the API\./);
});

test("a decision goes to the project's own place, or else under the root page", async () => {
  const decision = { decisionTitle: 'Use *cents*', decisionDetails: '- exact\n- simple', category: '[data](x)' };
  const row = await written('mission_log_decision', { projectName: 'Web Shop', ...decision });
  expect([titleOf(row), notion.sources.get(row.parentId!)?.title]).toEqual(['Use *cents*', 'Decisions']);
  expect(outline(row.children)).toEqual([
    'paragraph: Project: Web Shop',
    'paragraph: Category: [data](x)',
    expect.stringMatching(/^paragraph: Date: \d{4}-\d\d-\d\d$/),
    expect.stringMatching(/^paragraph: Logged by: .*\(owner\)$/),
    'bulleted_list_item: exact',
    'bulleted_list_item: simple',
  ]);
  expect((await written('mission_log_decision', { projectName: 'Blog', ...decision })).parentId).toBe(root.id);
});

test('a member without a connection reads projects, and cannot log decisions', async () => {
  const names = await (await addPerson(berth, 'ada')).agent.toolNames();
  expect(names.filter((name) => /^(notion|project|mission|codex)_/.test(name))).toEqual([
    'project_list_apps',
    'project_get_context',
    'codex_generate_prompt',
  ]);
});

test('tools/list stays within 36 KB with every Notion tool', async () => {
  expect(Buffer.byteLength(JSON.stringify((await berth.agent.client.listTools()).tools))).toBeLessThanOrEqual(36_000);
});
