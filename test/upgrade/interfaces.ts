import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { NotionStandIn, TOKEN } from '../notion/stand-in/server.ts';
import { Berth } from '../support/berth.ts';
import { PROJECT } from '../support/paths.ts';
import { needs } from '../support/programs.ts';
import { mainOf } from './releases.ts';
import { inputBreaks, outputBreaks } from './schemas.ts';
import { tourOfTools } from './tour.ts';

const config = {
  templates: { app: { description: 'The app', setup: 'echo ready' } },
  delegate: { command: 'eval "$DELEGATE_PROMPT"' },
  projects: { shop: { description: 'A shop', stack: ['Node'], constraints: ['Be brief'] } },
};

const compactToken = async (berth: Berth) =>
  (await berth.api('POST', '/api/tokens', { name: `compact-${Date.now()}`, scope: { compact: true } })).secret;

async function toolsOf(berth: Berth) {
  const agents = [berth.agent, await berth.connect(await compactToken(berth))];
  const lists = await Promise.all(agents.map((agent) => agent.client.listTools()));
  return new Map(lists.flatMap(({ tools }) => tools.map((tool) => [tool.name, tool] as const)));
}

async function routesOf(berth: Berth) {
  const { paths } = await berth.rawApi('GET', '/api/openapi.json');
  const routes = Object.entries<any>(paths).flatMap(([path, methods]) =>
    Object.entries<any>(methods).map(([method, { parameters = [], requestBody, responses }]) => {
      const query = {
        type: 'object',
        properties: Object.fromEntries(parameters.map(({ name, schema }: any) => [name, schema])),
        required: parameters.filter(({ required }: any) => required).map(({ name }: any) => name),
      };
      const schemaOf = (part: any) => part?.content?.['application/json']?.schema ?? { type: 'object' };
      return [`${method} ${path}`, { query, body: schemaOf(requestBody), reply: schemaOf(responses[200]) }] as const;
    }),
  );
  return new Map(routes);
}

function flagsOf({ main, dir, env }: Berth): string[] {
  const command = ['--require', join(import.meta.dirname, 'print-flags.cjs'), main];
  return JSON.parse(execFileSync(process.execPath, command, { cwd: dir, env, encoding: 'utf8' }));
}

/** Each setting with its default. Another test holds this page to the declarations. */
function settingsIn(page: string) {
  return [...readFileSync(page, 'utf8').matchAll(/^\| `(\S+)` \| (.*?) ?\|/gm)].map(
    ([, name, value]) => `${name} ${value}`,
  );
}

/** Runs a release beside today's code, and holds today's to all that the release offered. */
export function testInterfaces(release: () => string) {
  const notion = new NotionStandIn();
  let released: Berth;
  let today: Berth;
  beforeAll(async () => {
    await notion.start();
    const env = { NOTION_TOKEN: TOKEN, NOTION_ROOT_PAGE_ID: notion.addPage('Home').id, NOTION_BASE_URL: notion.url };
    [released, today] = [new Berth({ env, config, main: mainOf(release()) }), new Berth({ env, config })];
    await Promise.all([released.open(), today.open()]);
    return () => Promise.all([released.dispose(), today.dispose(), notion.stop()]);
  });

  test('every tool takes the arguments that it took', async () => {
    const [before, now] = [await toolsOf(released), await toolsOf(today)];
    expect(before.size).toBeGreaterThan(50);
    expect(
      [...before].flatMap(([name, { inputSchema }]) => inputBreaks(inputSchema, now.get(name)?.inputSchema, name)),
    ).toEqual([]);
  });

  needs('chromium', 'typescript-language-server')(
    'every result has the fields that it had',
    async () => {
      const before = await tourOfTools(released, await compactToken(released));
      const now = await tourOfTools(today, await compactToken(today));
      expect([...(await toolsOf(released)).keys()].filter((name) => !before.called.includes(name))).toEqual([]);
      expect(before.fields.filter((field) => !now.fields.includes(field))).toEqual([]);
    },
    600_000,
  );

  test('every route takes and gives what it did', async () => {
    const [before, now] = [await routesOf(released), await routesOf(today)];
    expect(before.size).toBeGreaterThan(50);
    const breaks = [...before].flatMap(([name, { query, body, reply }]) => [
      ...inputBreaks(query, now.get(name)?.query, `${name} query`),
      ...inputBreaks(body, now.get(name)?.body, `${name} body`),
      ...outputBreaks(reply, now.get(name)?.reply, `${name} reply`),
    ]);
    expect(breaks).toEqual([]);
  });

  test('every command has the flags that it had', () => {
    const [before, now] = [flagsOf(released), flagsOf(today)];
    expect(before).toContain('workspace create --template');
    expect(before.filter((flag) => !now.includes(flag))).toEqual([]);
  });

  test("every setting has the default that it had, and the release's example configuration loads", async () => {
    const [before, now] = [
      settingsIn(join(release(), 'docs/settings.md')),
      settingsIn(join(PROJECT, 'docs/reference/settings.md')),
    ];
    expect(before).toContain('BERTH_PORT `8787`');
    expect(before.filter((setting) => !now.includes(setting))).toEqual([]);
    const configured = new Berth({ env: { BERTH_CONFIG: join(release(), 'config/berth.example.yaml') } });
    onTestFinished(() => configured.dispose());
    await configured.open();
    expect((await configured.call('list_workspaces')).text).toContain('site');
  });
}
