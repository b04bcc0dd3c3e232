import { ok } from 'node:assert';
import { trustForges } from '../test/git/certificate.ts';
import { Gitea } from '../test/git/gitea-server.ts';
import { NotionStandIn, TOKEN } from '../test/notion/stand-in/server.ts';
import { withBerth } from './support/berth.ts';
import type { CallTool } from './support/client.ts';
import type { Row } from './support/report.ts';
import { timeOf } from './support/timing.ts';

const SHOP = {
  'AGENTS.md': 'Run `node --test` before you commit.\n',
  'total.cjs': 'exports.total = (prices) => prices.reduce((sum, price) => sum - price, 0);\n',
  'total.test.cjs':
    "require('node:test')('adds', () => require('node:assert').equal(require('./total.cjs').total([1, 2]), 3));\n",
};
const APP = "require('node:http').createServer((_, response) => response.end('Hello')).listen(3000);\n";
const REPORT = `import pandas as pd
totals = pd.read_csv('sales.csv').groupby('Region')['Amount'].sum()
totals.plot.bar().figure.savefig('chart.png')
open('report.md', 'w').write(f'# Sales\\n\\nTotal: {totals.sum()}\\n\\n![By region](chart.png)\\n')
totals`;
const SALES = 200;

const kilobytes = (bytes: number): string => `${(bytes / 1024).toFixed(1)} KB`;

/** Counts what a model would write and read: the arguments, and the text of the results. */
async function counted(work: string, call: CallTool, job: (call: CallTool) => Promise<void>): Promise<Row> {
  let [calls, written, read] = [0, 0, 0];
  const counting: CallTool = async (name, ...args) => {
    const result = await call(name, ...args);
    calls += 1;
    written += Buffer.byteLength(JSON.stringify(args[0] ?? {}));
    read += Buffer.byteLength(result.content.map(({ text }) => text ?? '').join(''));
    return result;
  };
  const elapsed = await timeOf(() => job(counting));
  return {
    work,
    figure: `${calls} calls, ${kilobytes(written)} written, ${kilobytes(read)} read`,
    beside: `${(elapsed / 1000).toFixed(1)} s in all`,
  };
}

async function ticket(call: CallTool, git_url: string): Promise<void> {
  const workspace = 'ticket';
  await call('create_workspace', { name: workspace, git_url });
  await call('read_text_file', { workspace, path: 'AGENTS.md' });
  await call('search_text', { workspace, pattern: 'exports.total' });
  const edits = [{ old_string: 'sum - price', new_string: 'sum + price' }];
  await call('edit_text_file', { workspace, path: 'total.cjs', edits });
  await call('run_terminal_command', { workspace, command: 'node --test && git commit -qam "Add prices up"' });
  await call('open_pull_request', { workspace, title: 'Add prices up' });
}

async function preview(call: CallTool): Promise<void> {
  await call('write_text_file', { path: 'app.cjs', content: APP });
  await call('start_background_process', { command: 'node app.cjs', wait_for_port: 3000 });
  await call('share_preview', { port: 3000, confirm_public: true });
}

async function report(call: CallTool, source: string): Promise<void> {
  await call('notion_export', { source, path: 'sales.csv' });
  await call('run_code', { code: REPORT });
  await call('notion_publish', { path: 'report.md' });
}

/** A new conversation is told only that something failed, and has to find the cause. */
async function pickUp(call: CallTool): Promise<void> {
  const { workspaces } = (await call('list_workspaces')).structuredContent;
  const workspace = workspaces.find(({ failure }) => failure)?.name;
  const { content } = await call('workspace_info', { workspace });
  ok(content[0]?.text?.includes('ReferenceError: region'), 'The failure was not found.');
}

/** Scripts stand in for a model, and take the shortest way that the tools allow. */
export async function measureStandardJobs(): Promise<Row[]> {
  const [gitea, notion] = [new Gitea(), new NotionStandIn()];
  try {
    await Promise.all([gitea.start(), notion.start()]);
    const env = { NOTION_TOKEN: TOKEN, NOTION_ROOT_PAGE_ID: notion.addPage('Home').id, NOTION_BASE_URL: notion.url };
    trustForges({ env }, gitea.certificate.certFile);
    const sales = notion.addSource('Sales', { Region: 'title', Amount: 'number' });
    for (let sale = 0; sale < SALES; sale++) notion.addRow(sales, { Region: `Region ${sale % 4}`, Amount: sale });
    const repository = await gitea.repository('shop', SHOP);

    return await withBerth({ env }, async ({ server, call }) => {
      await server.api('POST', '/api/git/connections', { url: gitea.url, kind: 'gitea', token: gitea.token });
      const rows = [
        await counted('A ticket to a pull request', call, (counting) => ticket(counting, repository)),
        await counted('An app to a preview', call, preview),
        await counted(`A database of ${SALES} rows to a report with a chart`, call, (counting) =>
          report(counting, sales.databaseId),
        ),
      ];
      await call('run_terminal_command', {
        workspace: 'ticket',
        command: "node -p 'region' 2>&1 | grep Error; exit 1",
      });
      await server.restart('SIGTERM');
      return [...rows, await counted("Picking up yesterday's failed work", call, pickUp)];
    });
  } finally {
    await Promise.all([gitea.stop(), notion.stop()]);
  }
}
