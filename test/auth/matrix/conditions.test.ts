import { join } from 'node:path';
import Database from 'better-sqlite3';
import { describe, expect, onTestFinished, test } from 'vitest';
import { WebSocket } from 'ws';
import { declaredSurface } from '../../api/declared.ts';
import type { TokenScope } from '../../support/people.ts';
import { argumentsFor } from './samples.ts';
import { bearer, VARIABLES } from './scene.ts';
import { BUDGET_MB, keyIn, SECRET, TRIAL, useTrial } from './trial.ts';

// From the server's own router and catalog, so that a new route or tool is tried without anyone adding it.
const { routes, tools } = await declaredSurface(VARIABLES);
const trial = useTrial(tools);
const { berth } = trial;

const forPeople = routes.filter(({ access }) => access !== 'public' && access !== 'agent');
/** Raw bytes are not masked. For those, the other half of the matrix tests who may open them. */
const textRoutes = () => forPeople.filter((route) => route.method === 'GET' && !trial.requests.isRaw(route));
const telling = (replies: { attempt: string; text: string }[], words: string[]) =>
  replies.filter(({ text }) => words.some((word) => text.includes(word))).map(({ attempt }) => attempt);
const statuses = (links: string[], method: 'GET' | 'PUT') => Promise.all(links.map((link) => trial.open(link, method)));
const isOpen = (status: number) => status < 400;

describe('a stored secret', () => {
  test("is in no route's reply, not even to the owner", async () => {
    const admin = await berth.api('POST', '/api/tokens', { name: 'script', kind: 'admin' });
    const replies = await trial.readRoutes(textRoutes(), bearer(admin.secret));
    expect(telling(replies, [SECRET])).toEqual([]);
    expect(telling(replies, ['[masked:STORED]']).length).toBeGreaterThan(5);
  });

  test("is in no tool's result", async () => {
    const replies = await trial.readTools(trial.ann.agent);
    expect(telling(replies, [SECRET])).toEqual([]);
    expect(telling(replies, ['[masked:STORED]']).length).toBeGreaterThan(3);
  });

  test("is not on a terminal's stream", async () => {
    const url = `${berth.url}/api/workspaces/${TRIAL}/terminals/${trial.terminal}`;
    let shown = '';
    const socket = new WebSocket(url, { headers: trial.ann.headers }).on('message', (data) => (shown += data));
    onTestFinished(() => socket.terminate());
    await expect.poll(() => shown).toContain('the-end');
    expect(shown).not.toContain(SECRET);
  });
});

describe('a key', () => {
  const keys = () => trial.links.map(keyIn);

  test('of each kind is shown to whoever could have made it', async () => {
    const activity = await trial.ann.api('GET', '/api/workspaces/:workspace/activity', { workspace: TRIAL });
    expect(keys().length).toBeGreaterThanOrEqual(3);
    for (const key of keys()) expect(JSON.stringify(activity)).toContain(key);
  });

  test("is in no route's reply to a viewer or a read-only admin token", async () => {
    const admin = await berth.api('POST', '/api/tokens', { name: 'wall', kind: 'admin', scope: { readOnly: true } });
    for (const headers of [trial.viewer.headers, bearer(admin.secret)]) {
      const replies = await trial.readRoutes(textRoutes(), headers);
      expect(telling(replies, keys())).toEqual([]);
      expect(telling(replies, ['[hidden]']).length).toBeGreaterThan(3);
    }
  });

  test("is in no tool's result for a viewer or a read-only token", async () => {
    for (const { agent } of [trial.viewer, await trial.ann.connect({ readOnly: true })]) {
      const replies = await trial.readTools(agent);
      expect(telling(replies, keys())).toEqual([]);
      expect(telling(replies, ['[hidden]']).length).toBeGreaterThan(2);
    }
  });
});

describe('a narrowed token', () => {
  test.each<TokenScope>([{ groups: ['info'] }, { readOnly: true }, { workspaces: ['default'] }])(
    'loses every link that it made: %j',
    async (scope) => {
      const { agent, tokenId } = await trial.ann.connect();
      const links = await trial.linksBy(agent);
      expect((await statuses(links, 'GET')).filter(isOpen).length).toBeGreaterThanOrEqual(3);
      await trial.ann.api('PATCH', '/api/tokens/:id', { id: tokenId, scope });
      for (const method of ['GET', 'PUT'] as const) expect((await statuses(links, method)).filter(isOpen)).toEqual([]);
    },
  );
});

describe('a pause', () => {
  async function pause() {
    for (const workspace of [TRIAL, 'default']) {
      await berth.api('POST', '/api/workspaces/:workspace/pause', { workspace });
      onTestFinished(async () => void (await berth.api('POST', '/api/workspaces/:workspace/resume', { workspace })));
    }
  }

  /** Each way to point a tool at a workspace. A tool of the server has a field for it, or says that it is about one. */
  function callsTo(entry: (typeof tools)[number], checkpoint: string) {
    const { usesWorkspace, input, about, creates } = entry.tool;
    if (usesWorkspace) return [argumentsFor(entry, TRIAL)];
    const fields = Object.keys(input).filter((name) => /(workspace|checkpoint)$/.test(name));
    const aims = fields.map((name) => ({ [name]: name.endsWith('checkpoint') ? checkpoint : TRIAL }));
    return [...aims, ...(about && !creates ? [{ name: TRIAL }] : [])].map((aim) => argumentsFor(entry, TRIAL, aim));
  }

  test('holds every call that reaches the workspace, and rotating the token then withdraws them all', async () => {
    const { agent, tokenId } = await trial.ann.connect();
    const offered = await agent.toolNames();
    const checkpoint = (await agent.call('create_checkpoint')).data.id;
    await pause();
    const calls = tools
      .filter(({ tool }) => offered.includes(tool.name) && !tool.ignoresPause)
      .flatMap((entry) => callsTo(entry, checkpoint).map((args) => [entry.tool.name, args] as const));
    const answered: string[] = [];
    for (const [name, args] of calls) {
      agent.attempt(name, args).then(
        ({ text }) => answered.push(`${name} ${JSON.stringify(args)} gave ${text.slice(0, 200)}`),
        () => {},
      );
    }
    const database = new Database(join(berth.dataDir, 'berth.db'), { readonly: true });
    onTestFinished(() => void database.close());
    const count = (status: string) =>
      database.prepare('SELECT count(*) FROM tasks WHERE caller_id = ? AND status = ?').pluck().get(tokenId, status);
    await expect.poll(() => Number(count('held')) + answered.length).toBe(calls.length);
    expect(answered).toEqual([]);
    expect(calls.length).toBeGreaterThan(40);
    await trial.ann.api('POST', '/api/tokens/:id/rotate', { id: tokenId });
    await expect.poll(() => count('failed')).toBe(calls.length);
  });

  test('lets no link change anything, and keeps nobody from looking', async () => {
    const look = async () => [
      await statuses(trial.links, 'GET'),
      (await trial.readRoutes(textRoutes(), trial.viewer.headers)).map(({ attempt, status }) => [attempt, status]),
    ];
    const [size, before] = [trial.size(), await look()];
    await pause();
    expect(await statuses(trial.links, 'PUT')).toContain(429);
    expect([trial.size(), await look()]).toEqual([size, before]);
  });
});

// These come last, because they really call each tool and route.
describe('a full budget', () => {
  const path = 'added.txt';
  async function expectNoGrowth(attempt: string, act: () => Promise<unknown>) {
    const size = trial.size();
    await act();
    expect.soft(trial.size(), attempt).toBeLessThanOrEqual(size);
  }

  test('lets no link add to the files', async () => {
    const { agent } = trial.ann;
    await agent.sh(`head -c ${BUDGET_MB * 1.2e6} /dev/urandom > filler`, { workspace: TRIAL });
    await expect.poll(isFull).toBe(true);
    await expectNoGrowth('a link', async () => expect(await statuses(trial.links, 'PUT')).toContain(507));
  });

  test('lets no tool add to them', async () => {
    for (const entry of tools.filter(({ tool }) => tool.usesWorkspace && !tool.annotations.readOnlyHint)) {
      const { name, group, input } = entry.tool;
      const args = argumentsFor(entry, TRIAL, { ...('path' in input && { path }), ...('to' in input && { to: path }) });
      if (group !== 'browser') await expectNoGrowth(name, () => trial.ann.agent.attempt(name, args));
    }
  });

  test('lets no route add to them', async () => {
    for (const route of forPeople.filter(({ method, url }) => /^P/.test(method) && url.includes(':workspace')))
      await expectNoGrowth(route.name, () => trial.requests.send(route, trial.ann.headers, { workspace: TRIAL, path }));
  });

  async function isFull() {
    const { disk } = (await trial.ann.agent.call('workspace_info', { workspace: TRIAL })).data as any;
    return disk.usedMb > disk.budgetMb;
  }
});
