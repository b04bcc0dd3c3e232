import { expect, test } from 'vitest';
import { stored } from '../notion/stand-in/blocks.ts';
import { allText, outline, titleOf } from '../notion/stand-in/content.ts';
import { useNotion } from '../notion/support.ts';
import { addPerson } from '../support/people.ts';
import { buttonPress, jobsOf, moveNextTime, post, until, waitingFor } from './support.ts';

const { notion, berth, root } = useNotion();
const { ended, runs, running, start } = jobsOf(berth);
const under = (parent: { id: string }) => [...notion.pages.values()].filter(({ parentId }) => parentId === parent.id);

async function killAndComeBack(name: string, aheadMs: number) {
  await berth.stop('SIGKILL');
  moveNextTime(berth, name, aheadMs);
  await berth.start();
}

test('the nightly report is published once for each night, across kills of the server', async () => {
  const reports = notion.addPage('Reports');
  berth.write({
    'sales.csv': '3\n4\n',
    'report.sh': `echo run >> nights; ${waitingFor('data-ready')}; echo summing
      printf '# Sales\\n\\nTotal: %s\\n\\n![Chart](chart.svg)\\n' $(($(paste -sd+ sales.csv))) > report.md; echo '<svg/>' > chart.svg`,
  });
  const { data, text } = await berth.call('save_job', {
    name: 'nightly-report',
    command: 'bash report.sh',
    cron: '30 2 * * *',
    timezone: 'Europe/Berlin',
    publish: 'report.md',
    page: `https://www.notion.so/Reports-${reports.id.replaceAll('-', '')}`,
  });
  expect(data.nextRun).toMatch(/T0[01]:[03]0:00.000Z$/);
  expect(text).toContain(`next at ${data.nextRun}`);
  await berth.api('POST', '/api/workspaces/:workspace/stop', { workspace: 'default' });

  // The server is down for three nights, and is killed again while the run that makes up for them is under way.
  await killAndComeBack('nightly-report', -3 * 86_400_000);
  await running('nightly-report');
  await berth.stop('SIGKILL');
  berth.write({ 'data-ready': '' });
  await berth.start();
  const first = await ended('nightly-report');
  expect(first).toMatchObject({ status: 'succeeded', cause: 'schedule', exitCode: 0, log: 'summing\n' });
  expect([berth.read('nights'), (await runs('nightly-report')).length]).toEqual(['run\n', 1]);
  const [page, ...others] = under(reports);
  expect([outline(page!.children), others]).toEqual([['heading_1: Sales', 'paragraph: Total: 7', 'image: Chart'], []]);
  expect(titleOf(page!)).toMatch(/^nightly-report \d{4}-\d\d-\d\d \d\d:\d\d$/);
  expect(first.pageUrl).toContain(page!.id.replaceAll('-', ''));

  // The next night comes while the server is up.
  berth.write({ 'sales.csv': '5\n6\n' });
  await killAndComeBack('nightly-report', 6000);
  await ended('nightly-report', 2);
  expect(under(reports).map(allText)).toEqual(['SalesTotal: 7', 'SalesTotal: 11']);
  const [listed] = (await berth.call('list_jobs')).data.jobs;
  expect(Date.parse(listed!.nextRun!)).toBeGreaterThan(Date.now());
}, 180_000);

test('a kill while the page is written does not publish it twice', async () => {
  const target = notion.addPage('Once');
  await berth.call('save_job', { name: 'once', command: 'date > once.md', publish: 'once.md', page: target.id });
  const killed = new Promise((resolve) => {
    notion.faults = [{ on: /^POST \/v1\/pages$/, lands: true, before: () => resolve(berth.stop('SIGKILL')) }];
  });
  await start('once');
  await killed;
  await berth.start();
  expect(await ended('once')).toMatchObject({ status: 'failed', outcome: expect.stringContaining('not sent again') });
  expect(under(target)).toHaveLength(1);
});

test('a button gets its report back on its own page, if that lies under the fixed one', async () => {
  const home = notion.addPage('Customers');
  const customers = Object.assign(notion.addSource('List', { Name: 'title' }), { parentId: home.id });
  const row = notion.addRow(customers, { Name: 'Acme' });
  const toggle = stored('toggle', { rich_text: [] });
  row.children.push(toggle);
  const nested = Object.assign(notion.addPage('In a toggle'), { parentId: toggle.id, parentType: 'block_id' as const });
  const command = `grep -o '"id":"[^"]*' "$BERTH_JOB_INPUT" | cut -c7- > answer.md`;
  const job = { name: 'button', command, trigger: true, publish: 'answer.md' };
  const { url } = (await berth.call('save_job', { ...job, page: home.id })).data;
  const lying = buttonPress(root.id);
  Object.assign(lying.data, { parent: { type: 'page_id', page_id: home.id } });
  for (const body of [buttonPress(row.id), buttonPress(nested.id), lying])
    expect((await post(url, body)).status).toBe(202);
  const last = await ended('button', 3);
  expect([allText(row), allText(nested), allText(root)]).toEqual([row.id, nested.id, '']);
  expect(under(home).map(allText)).toEqual([root.id]);
  expect(last.outcome).toContain('is not under "Customers"');

  await berth.call('save_job', { ...job, page: customers.databaseId });
  const other = notion.addRow(customers, { Name: 'Globex' });
  const press = buttonPress(other.id);
  const { runId } = await (await post(url, press)).json();
  const again = await post(url, { ...press, source: { ...press.source, attempt: 2 } });
  expect(await again.json()).toEqual({ runId });
  await ended('button', 4);
  expect(allText(other)).toBe(other.id);
});

test('nothing is published after a failure, or from an earlier run', async () => {
  const target = notion.addPage('Empty');
  berth.write({ 'old.md': 'Yesterday' });
  const job = { name: 'stale', publish: 'old.md', page: target.id, run_now: true };
  await berth.call('save_job', { ...job, command: 'true' });
  expect((await ended('stale')).outcome).toBe('The command did not write old.md, so nothing was published.');
  await berth.call('save_job', { ...job, command: 'echo half > old.md; exit 3' });
  expect(await ended('stale', 2)).toMatchObject({ status: 'failed', exitCode: 3 });
  expect(under(target)).toEqual([]);
});

test('a job with a folder is told where its file is looked for', async () => {
  const job = { name: 'nested', command: 'date > out.md', cwd: 'sub', page: notion.addPage('Nested').id };
  berth.write({ 'sub/keep': '' });
  expect((await berth.call('save_job', { ...job, publish: 'out.md' })).text).toContain('top folder, not from sub');
  expect((await berth.call('save_job', { ...job, publish: 'sub/out.md' })).data.notes).toEqual([]);
  await start('nested');
  expect((await ended('nested')).status).toBe('succeeded');
});

test('publishing waits for an approval across a kill, without running the command again', async () => {
  const target = notion.addPage('Approved');
  const workspace = 'default';
  await berth.api('PATCH', '/api/policy', { workspace, changes: { tools: { notion_publish: 'ask' } } });
  const waiting = () => until(async () => (await berth.api('GET', '/api/approvals')).approvals[0]);
  const job = { name: 'asked', command: 'echo once >> asked.md', publish: 'asked.md', page: target.id, run_now: true };
  await berth.call('save_job', job);
  await waiting();
  await berth.restart();
  const { id } = await waiting();
  expect(under(target)).toEqual([]);
  await berth.api('POST', '/api/approvals/:id', { id, decision: 'always' });
  await ended('asked');
  expect(under(target).map(allText)).toEqual(['once']);
  await start('asked');
  expect((await ended('asked', 2)).status).toBe('succeeded');
  await berth.api('PATCH', '/api/policy', { workspace, changes: { tools: null } });
});

test('publishing needs a page that is shared, and a token that may publish', async () => {
  const job = { name: 'refused', command: 'date > a.md', publish: 'a.md' };
  const hidden = notion.addPage('Hidden', [], []);
  expect((await berth.fail('save_job', { ...job, page: hidden.id })).message).toContain('not shared');
  expect((await berth.fail('save_job', { ...job, page: 'Reports' })).message).toContain('Copy link');
  expect((await berth.fail('save_job', { ...job, page: root.id, publish: '../a.md' })).code).toBe(
    'E_OUTSIDE_WORKSPACE',
  );

  const owner = await addPerson(berth, 'owner');
  const { agent, tokenId } = await owner.connect();
  await agent.call('save_job', { ...job, page: root.id });
  await owner.api('PATCH', '/api/tokens/:id', { id: tokenId, scope: { groups: ['processes'] } });
  expect((await agent.fail('save_job', { ...job, page: root.id })).code).toBe('E_DENIED');
  await start('refused');
  await until(async () => (await ended('refused')).outcome?.includes('does not include the notion group'));
  expect(under(root)).toEqual([]);
});
