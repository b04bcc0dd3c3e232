import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { afterAll, beforeAll, vi } from 'vitest';
import type { Agent } from '../../support/agent.ts';
import { type Berth, useBerth } from '../../support/berth.ts';
import { addPerson, type Person } from '../../support/people.ts';
import { findProgram } from '../../support/programs.ts';

/** Ann's alone. A fork of `default`, which everyone sees, so that the two share a store of checkpoints. */
export const PRIVATE = 'ann-private';
export const DELETED = 'ann-deleted';
/** Ann's, and shared with a teammate and a viewer. */
export const SHARED = 'ann-shared';
/** In all that Ann has, and in what only owners may read. */
export const MARK = 'confidential';

export const ID_FIELD = /(^|_)(id|checkpoint)$|^(since|from|to)$/;
export const bearer = (token: string) => ({ authorization: `Bearer ${token}` });

export const VARIABLES = { BERTH_ALLOWED_ORIGINS: 'https://client.example.test' };
const APP = `node -e 'require("http").createServer((_, reply) => reply.end("${MARK}")).listen(3000); console.log("${MARK}")'`;

/** A team in which Ann has one of everything that has an id. */
export class Scene {
  owner!: Person;
  ann!: Person;
  outsider!: Person;
  teammate!: Person;
  viewer!: Person;
  /** By workspace, then by kind. */
  readonly ids: Record<string, Record<string, string>> = {};
  /** Headers that nobody should get in with. */
  readonly ended: Record<string, Record<string, string>> = {};
  /** What got through in the current test, so that one run shows all of it. */
  readonly faults: string[] = [];
  adminToken!: string;
  readOnlyAdminToken!: string;
  /** Ann's, with narrowed tokens. */
  readOnlyAgent!: Agent;
  infoAgent!: Agent;
  elsewhereAgent!: Agent;

  constructor(readonly berth: Berth) {}

  async build() {
    const { berth } = this;
    this.owner = await addPerson(berth, 'owner');
    this.viewer = await addPerson(berth, 'viewer', 'viewer');
    for (const name of ['ann', 'outsider', 'teammate'] as const) this[name] = await addPerson(berth, name);
    // A compact token reaches a tool both ways: by its name, and through `tool_execute`.
    for (const person of [this.viewer, this.ann, this.outsider, this.teammate])
      await person.api('PATCH', '/api/tokens/:id', { id: person.tokenId, scope: { compact: true } });
    await this.makeCredentials();
    const { ann } = this;
    // A stopped workspace is not asked about an id, and would answer the same for any.
    await berth.sh('true');
    await ann.api('POST', '/api/workspaces', { name: PRIVATE, from_workspace: 'default' });
    await ann.api('POST', '/api/workspaces', { name: SHARED, members: ['teammate', 'viewer'] });
    await ann.api('POST', '/api/workspaces', { name: DELETED });
    await ann.api('DELETE', '/api/workspaces/:workspace', { workspace: DELETED });
    await ann.api('PUT', '/api/notion/connections/:name', { name: MARK, token: `ntn_${'a'.repeat(40)}` });
    await this.outsider.api('PUT', '/api/notion/connections/:name', { name: 'own', token: `ntn_${'b'.repeat(40)}` });
    const forge = { url: berth.env.NOTION_BASE_URL!, kind: 'gitea', token: 'a-forge-token' };
    await berth.api('POST', '/api/git/connections', { ...forge, member: 'ann', name: MARK });
    await berth.api('POST', '/api/git/connections', { ...forge, member: 'outsider', name: 'own' });
    await berth.api('PUT', '/api/secrets/:name', {
      name: MARK.toUpperCase(),
      value: 'a-stored-value',
      workspaces: [PRIVATE],
    });
    await berth.api('POST', '/api/network/rules', { host: `${MARK}.example.test`, workspace: PRIVATE });
    await berth.api('PATCH', '/api/policy', { workspace: PRIVATE, changes: { orders: MARK } });
    for (const workspace of [PRIVATE, SHARED]) this.ids[workspace] = await this.furnish(workspace);
    if (findProgram('chromium')) {
      const { data } = await ann.agent.call('browser_open', { workspace: SHARED, port: 3000 });
      this.ids[SHARED]!.browser = data.sessionId;
    }
  }

  idsIn(workspace: string, kinds = Object.keys(this.ids[workspace]!)) {
    return kinds.flatMap((kind) => this.ids[workspace]![kind] ?? []);
  }

  /** Notes a reply that tells more of Ann's things than the attempt itself held. */
  checkSilence(attempt: string, reply: string, alsoHidden: string[] = []) {
    const hidden = [MARK, PRIVATE, DELETED, ...this.idsIn(PRIVATE), ...alsoHidden];
    const told = hidden.filter((word) => reply.toLowerCase().includes(word) && !attempt.includes(word));
    if (told.length > 0) this.faults.push(`${attempt} told ${told}`);
  }

  /** What an attempt must leave as it was: the database, and what Ann finds in her workspaces. */
  async state() {
    const database = new Database(join(this.berth.dataDir, 'berth.db'), { readonly: true });
    const tables = database.prepare("SELECT name FROM sqlite_master WHERE type = 'table'").pluck().all() as string[];
    const rows = tables
      // The events record attempts, as the audit log does.
      .filter((table) => !['workspace_disk_use', 'facts', 'events'].includes(table))
      .map((table) => [
        table,
        database
          .prepare(`SELECT * FROM ${table}`)
          .all()
          .map(({ used_at: _, ...row }: any) => row),
      ]);
    database.close();
    const { agent } = this.ann;
    const workspaces = [PRIVATE, SHARED].map(async (workspace) => ({
      files: (await agent.call('search_text', { workspace, pattern: '^' })).text,
      folders: (await agent.call('list_files', { workspace })).text,
      processes: (await agent.call('list_background_processes', { workspace })).data.processes.map(({ id, status }) => [
        id,
        status,
      ]),
      // Automatic ones also come in the background, as Chromium writes to the home folder.
      checkpoints: (await agent.call('list_checkpoints', { workspace })).data.checkpoints.filter(
        ({ kind }) => kind !== 'automatic',
      ),
      browsers: (await agent.call('browser_status', { workspace })).data.sessions,
    }));
    return { ...Object.fromEntries(rows), contents: await Promise.all(workspaces) };
  }

  private async makeCredentials() {
    const { berth } = this;
    const create = (fields) => berth.api('POST', '/api/tokens', { name: 'made', ...fields });
    for (const kind of ['agent', 'admin']) {
      const [revoked, expired] = [await create({ kind }), await create({ kind, expiresInDays: 1e-8 })];
      await berth.api('DELETE', '/api/tokens/:id', { id: revoked.id });
      this.ended[`a revoked ${kind} token`] = { authorization: `Bearer ${revoked.secret}` };
      this.ended[`an expired ${kind} token`] = { 'x-api-key': expired.secret };
    }
    const leaver = await addPerson(berth, 'leaver', 'owner');
    await berth.api('DELETE', '/api/members/:member', { member: 'leaver' });
    this.ended["a removed member's token"] = { authorization: `Bearer ${leaver.token}` };
    this.ended["a removed member's cookie"] = leaver.headers;
    this.readOnlyAgent = (await this.ann.connect({ compact: true, readOnly: true })).agent;
    this.infoAgent = (await this.ann.connect({ compact: true, groups: ['info'] })).agent;
    this.elsewhereAgent = (await this.ann.connect({ compact: true, workspaces: ['default'] })).agent;
    this.adminToken = (await create({ kind: 'admin' })).secret;
    this.readOnlyAdminToken = (await create({ kind: 'admin', scope: { readOnly: true } })).secret;
  }

  private async furnish(workspace: string) {
    const { ann } = this;
    const call = async (tool: string, args: object) => (await ann.agent.call(tool, { workspace, ...args })).data;
    const listed = async (path: string, field: string, input = {}) =>
      (await ann.api('GET', path, input))[field].find((each) => (each.workspace ?? workspace) === workspace);
    const ask = async (command: string) => {
      const reply = ann.agent.attempt('run_terminal_command', { workspace, command }).catch(() => {});
      return { reply, ...(await vi.waitUntil(() => listed('/api/approvals', 'approvals'), 30_000)) };
    };
    await call('write_text_file', { path: 'note.txt', content: MARK });
    const app = await call('start_background_process', { command: APP, wait_for_port: 3000 });
    const allowed = await ask(`deploy ${MARK} allowed`);
    await ann.api('POST', '/api/approvals/:id', { id: allowed.id, decision: 'always' });
    await allowed.reply;
    const waiting = await ask(`deploy ${MARK}`);
    const access = workspace === PRIVATE ? 'team' : 'link';
    await call('share_file', { path: 'note.txt' });
    return {
      process: app.id,
      terminal: (await ann.api('POST', '/api/workspaces/:workspace/terminals', { workspace })).id,
      checkpoint: (await call('create_checkpoint', { label: MARK })).id,
      preview: (await call('share_preview', { port: 3000, confirm_public: true, access })).id,
      link: (await listed('/api/workspaces/:workspace/links', 'links', { workspace })).id,
      approval: waiting.id,
      task: waiting.taskId,
      allowance: (await listed('/api/allowances', 'allowances')).id,
      token: (await ann.connect({ workspaces: [workspace] }, MARK)).tokenId,
    };
  }
}

/** A server on which every tool is offered, and the command `deploy` waits for approval. */
export function useMatrixBerth(moreConfig: object = {}, moreVariables: object = {}) {
  // Enough of Notion, and of a forge, to accept a token.
  const notion = createServer((_request, reply) =>
    reply
      .setHeader('content-type', 'application/json')
      .end('{"bot":{},"results":[],"login":"a","full_name":"","email":""}'),
  );
  afterAll(() => void notion.close());
  const config = {
    policy: { preset: 'autonomous', rules: [{ tier: 'ask', command: 'deploy' }] },
    delegate: { command: 'true', continue_command: 'true' },
    ...moreConfig,
  };
  return useBerth({ env: { ...VARIABLES, BERTH_NETWORK: 'none', ...moreVariables }, config }, async ({ env }) => {
    await once(notion.listen(0, '127.0.0.1'), 'listening');
    env.NOTION_BASE_URL = `http://127.0.0.1:${(notion.address() as AddressInfo).port}`;
    env.BERTH_NETWORK_PRIVATE_HOSTS = new URL(env.NOTION_BASE_URL).host;
  });
}

export function useScene() {
  const scene = new Scene(useMatrixBerth());
  beforeAll(() => scene.build(), 180_000);
  return scene;
}
