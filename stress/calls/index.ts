import assert from 'node:assert/strict';
import { ERROR_CODES } from '../../sandbox-image/protocol/errors.ts';
import { allTools } from '../../scripts/reference/tools.ts';
import { NotionStandIn, TOKEN } from '../../test/notion/stand-in/server.ts';
import type { Client, Fields } from '../support/client.ts';
import { type Run, Tally } from '../support/run.ts';
import { type Target, withTarget } from '../support/target.ts';
import { CallGenerator } from './generator.ts';
import { plausibleValues, setScene } from './scene.ts';

const CALLS_IN_A_SCENE = 500;
const CALLS_AT_ONCE = 4;
const LONGEST_MESSAGE = 10_000;
/** These mean that Berth broke, whatever the input was. */
const BREAKAGES = ['E_INTERNAL', 'E_WORKSPACE_UNAVAILABLE'];

const config = {
  delegate: { command: 'true' },
  projects: { project: {} },
  // So that every command and path is parsed and matched too.
  policy: {
    // A command rule would otherwise make it wait for approval.
    tools: { run_code: 'open' },
    rules: [
      { tier: 'deny', command: 'git push' },
      { tier: 'deny', path: '.env*' },
    ],
  },
};

/** Generated bad calls to every tool that the server declares: no crash, no hang and no `E_INTERNAL`. */
export async function badCalls(run: Run): Promise<void> {
  const notion = await new NotionStandIn().start();
  const [port, pageId] = [Number(new URL(notion.url).port), notion.addPage('Home').id];
  const connection = { NOTION_TOKEN: TOKEN, NOTION_ROOT_PAGE_ID: pageId, NOTION_BASE_URL: notion.url };
  const env = { ...connection, BERTH_CALL_WAIT_MS: '1000', BERTH_RECOVERY_DAYS: '0' };
  const tools = (await allTools()).filter(({ tool }) => run.includes(tool.name));
  const total = run.size(5 * tools.length, 10_000);
  const [outcomes, pastValidation] = [new Tally(), new Tally()];

  await withTarget(run, { env, config }, async (target) => {
    const client = await target.client();
    const compact = await target.client(undefined, await target.newToken('compact', { compact: true }));
    const generator = new CallGenerator(run.random, plausibleValues(port, pageId));
    for (let made = 0; made < total && target.isRunning && !run.isHopeless; made += CALLS_IN_A_SCENE) {
      await setScene(client, generator, port);
      const calls = Array.from({ length: Math.min(CALLS_IN_A_SCENE, total - made) }, (_, index) => {
        const { tool, arguments: reader } = tools[(made + index) % tools.length] as (typeof tools)[number];
        return { name: tool.name, isCompact: tool.compact, args: generator.spoiltCall(tool.name, reader.jsonSchema) };
      }).values();
      const makeCalls = async (): Promise<void> => {
        for (const { name, isCompact, args } of calls) {
          await run.check(`${name} ${abridged(args)}`, async () => {
            const code = await checkedCall(target, isCompact ? compact : client, name, args);
            outcomes.add(code);
            if (code !== 'E_INVALID_ARGUMENT' && code !== 'E_DISABLED') pastValidation.add(name);
          });
        }
      };
      await Promise.all(Array.from({ length: CALLS_AT_ONCE }, makeCalls));
    }
    const shallow = tools.map(({ tool }) => tool.name).filter((name) => pastValidation.of(name) === 0);
    run.note(`${total} calls to ${tools.length} tools: ${outcomes}.`);
    run.note(`Only ever refused as invalid or not set up: ${shallow.join(', ') || 'none'}.`);
  }).finally(() => notion.stop());
}

async function checkedCall(target: Target, client: Client, name: string, args: Fields): Promise<string> {
  const { code, data } = await client.attempt(name, args).catch((error) => {
    // A body that JSON parsers would trip over is refused before it is a call.
    const refusal = /E_(INVALID_ARGUMENT|TOO_LARGE)/.exec(error.message)?.[0];
    return refusal ? { code: refusal, data: { message: error.message } as Fields } : Promise.reject(error);
  });
  if (code === 'ok') {
    if (name === 'create_workspace') await client.call('delete_workspace', { name: data.name });
    return code;
  }
  const { message } = data;
  assert.ok(ERROR_CODES.includes(code as never) && !BREAKAGES.includes(code), `${code}: ${message}`);
  assert.ok(message.length > 0 && message.length <= LONGEST_MESSAGE, `a message of ${message.length} characters`);
  assert.ok(!message.includes(target.dir), `a path of the host: ${message}`);
  return code;
}

function abridged(args: Fields): string {
  const shortened = (_key: string, value: unknown): unknown =>
    typeof value === 'string' && value.length > 60 ? `${value.slice(0, 12)}… ×${value.length}` : value;
  return Object.entries(args)
    .map(([name, value]) => `${name}=${JSON.stringify(value, shortened).slice(0, 100)}`)
    .join(' ');
}
