import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { program } from 'commander';
import { Agent } from '../support/agent.ts';
import { MAIN } from '../support/paths.ts';
import { BerthServer } from '../support/server.ts';
import { installJudges, PACKAGES } from './judges.ts';
import { startTokenProxy } from './token-proxy.ts';

/** The others call the suite's own example tools, or need resources, prompts, logging, completion or sessions. */
const SCENARIOS = ['server-initialize', 'ping', 'tools-list', 'dns-rebinding-protection'];

const { node } = program
  .name('npm run test:conformance --')
  .option('--node <path>', 'Node 24 or later, to run the judges', process.execPath)
  .parse()
  .opts();

const server = new BerthServer({ env: { BERTH_NETWORK: 'none' } });
const counts = { passed: 0, failed: 0 };

async function check(name: string, work: () => Promise<string>) {
  try {
    console.log(`passed  ${name}: ${await work()}`);
    counts.passed++;
  } catch (error) {
    console.log(`FAILED  ${name}: ${(error as Error).message}`);
    counts.failed++;
  }
}

async function runSuite(judge: ReturnType<typeof installJudges>) {
  const proxy = await startTokenProxy(server.url, server.token);
  for (const scenario of SCENARIOS) {
    await check(scenario, async () => {
      const report = await judge('conformance', 'server', '--url', `${proxy.url}/mcp`, '--scenario', scenario);
      return /Passed: ([1-9]\d*)\/\1, 0 failed.*/.exec(report)?.[0] ?? assert.fail(report);
    });
  }
  proxy.stop();
}

async function runInspector(judge: ReturnType<typeof installJudges>) {
  const names = await (await Agent.connect(`${server.url}/mcp`, server.token)).toolNames();
  const header = ['--header', `Authorization: Bearer ${server.token}`];
  const ways = {
    'HTTP, a 2025 revision': [`${server.url}/mcp`, '--protocol-era', 'legacy', ...header],
    'HTTP, the 2026 revision': [`${server.url}/mcp`, '--protocol-era', 'modern', ...header],
    SSE: [`${server.url}/sse`, ...header],
    stdio: [process.execPath, MAIN, 'stdio', '-e', `BERTH_DATA_DIR=${server.dataDir}`],
  };
  for (const [way, target] of Object.entries(ways)) {
    const inspect = async (...args: string[]) =>
      JSON.parse(await judge('mcp-inspector', '--cli', ...target, '--quiet', '--method', ...args));
    const call = (tool: string, ...args: string[]) => inspect('tools/call', '--tool-name', tool, '--tool-arg', ...args);
    await check(`the Inspector over ${way}`, async () => {
      const { tools } = await inspect('tools/list', '--strict');
      assert.deepEqual(
        tools.map(({ name }: { name: string }) => name),
        names,
      );
      await call('write_text_file', 'path=judged', `content=${way}`);
      assert.equal(readFileSync(join(server.dataDir, 'workspaces/default/files/judged'), 'utf8'), way);
      assert.equal((await call('run_terminal_command', 'command=cat judged')).structuredContent.stdout, way);
      return `listed ${tools.length} tools, wrote a file and ran a command`;
    });
  }
}

try {
  const judge = installJudges(resolve(node), server.dir);
  console.log(PACKAGES.join(', '));
  await server.start();
  await runSuite(judge);
  await runInspector(judge);
} catch (error) {
  await check('setting up', () => Promise.reject(error));
} finally {
  await server.dispose();
}
console.log(`${counts.passed} passed, ${counts.failed} failed`);
process.exit(counts.failed > 0 ? 1 : 0);
