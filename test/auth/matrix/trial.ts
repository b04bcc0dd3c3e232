import { readdirSync, readFileSync, statSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { beforeAll, vi } from 'vitest';
import type { CatalogEntry } from '../../../server/kernel/calls/catalog.ts';
import type { Agent } from '../../support/agent.ts';
import type { Berth } from '../../support/berth.ts';
import { addPerson, type Person } from '../../support/people.ts';
import { Requests, type Route } from './requests.ts';
import { argumentsFor } from './samples.ts';
import { ID_FIELD, useMatrixBerth } from './scene.ts';

/** Ann's, and shared with a viewer. */
export const TRIAL = 'trial';
export const SECRET = 'a-value-that-nobody-may-read';
export const BUDGET_MB = 2;

/** Any of Berth's secrets, whatever its prefix, so that a new kind of key is found too. */
const KEY = /[a-z]+_[\w-]{43}(?![\w-])/;
const APP = `node -e 'require("http").createServer((_, reply) => reply.end("app")).listen(3000)'`;

export const keyIn = (url: string) => KEY.exec(url)![0];

/** A workspace in which a stored secret and every kind of key have got into all that can hold text. */
class Trial {
  ann!: Person;
  viewer!: Person;
  requests!: Requests;
  /** Every URL with a key that Ann's agent could make. */
  links!: string[];
  /** A process on a terminal, which has printed the secret. */
  terminal!: string;
  private ids!: string[];
  private folder!: string;

  constructor(
    readonly berth: Berth,
    private readonly tools: CatalogEntry[],
  ) {}

  async build() {
    const { berth } = this;
    [this.ann, this.viewer] = [await addPerson(berth, 'ann'), await addPerson(berth, 'viewer', 'viewer')];
    const { ann } = this;
    const call = async (tool: string, args: object) =>
      (await ann.agent.call(tool as any, { workspace: TRIAL, ...args })).data as any;
    this.requests = new Requests(berth.url, await berth.rawApi('GET', '/api/openapi.json'));
    const { id } = await ann.api('POST', '/api/workspaces', { name: TRIAL, template: 'small', members: ['viewer'] });
    this.folder = join(berth.dataDir, 'workspaces', id, 'files');
    await ann.api('PUT', '/api/notion/connections/:name', { name: 'own', token: `ntn_${'a'.repeat(40)}` });
    await berth.api('PUT', '/api/secrets/:name', { name: 'STORED', value: SECRET, workspaces: [TRIAL] });
    await call('write_text_file', { path: 'note.txt', content: 'sample' });
    const checkpoint = await call('create_checkpoint', {});
    await call('start_background_process', { command: APP, wait_for_port: 3000 });
    this.links = await this.linksBy(ann.agent);

    const telling = `sample ${SECRET} ${this.links.join(' ')} the-end`;
    const command = `echo '${telling}' | tee note.txt; sleep 600`;
    this.terminal = (await call('start_background_process', { command, tty: true, cols: 500 })).id;
    await vi.waitUntil(() => readFileSync(join(this.folder, 'note.txt'), 'utf8').includes('the-end'), 30_000);
    const later = await call('create_checkpoint', { label: `sample ${SECRET}` });
    await call('write_text_file', { path: 'second.txt', content: telling });
    ann.agent.attempt('run_terminal_command', { workspace: TRIAL, command: `deploy '${telling}'` }).catch(() => {});
    const approval = await vi.waitUntil(async () => (await ann.api('GET', '/api/approvals')).approvals[0], 30_000);
    this.ids = [checkpoint.id, later.id, this.terminal, approval.id];
  }

  /** Calls every tool that opens a workspace to others, and gives the URLs with a key that come back. */
  async linksBy(agent: Agent) {
    const links: string[] = [];
    for (const entry of this.tools.filter(({ tool }) => tool.noteworthy && tool.usesWorkspace)) {
      const { data } = await agent.attempt(entry.tool.name, argumentsFor(entry, TRIAL));
      links.push(...(JSON.stringify(data).match(/https?:[^\s"]+/g) ?? []).filter((url) => KEY.test(url)));
    }
    return links;
  }

  /** Follows a link on this server, whichever of its hostnames the link has. */
  open(link: string, method: 'GET' | 'PUT') {
    const { host, pathname, search } = new URL(link);
    return new Promise<number>((resolve, reject) => {
      request(this.berth.url + pathname + search, { method, headers: { host }, agent: false })
        .on('response', (response) => text(response).then(() => resolve(response.statusCode!), reject))
        .on('error', reject)
        .end(method === 'PUT' ? 'a longer text '.repeat(100) : undefined);
    });
  }

  /** What each of these routes gives, for every id and with every switch on and off. */
  async readRoutes(routes: Route[], headers: object) {
    const replies: { attempt: string; status: number; text: string }[] = [];
    for (const route of routes) {
      const idFields = this.requests.fieldsOf(route).filter((name) => ID_FIELD.test(name));
      const switches = this.requests.switchesOf(route).map((name) => ({ [name]: 'true' }));
      for (const id of [{}, ...idFields.flatMap((name) => this.ids.map((each) => ({ [name]: each })))]) {
        for (const on of [{}, ...switches]) {
          const aim = { workspace: TRIAL, ...id, ...on };
          const reply = await this.requests.send(route, headers, aim);
          replies.push({ attempt: `${route.name} ${JSON.stringify(aim)}`, ...reply });
        }
      }
    }
    return replies;
  }

  /** What every tool that only reads gives, for every id. Those of the browser would each start one. */
  async readTools(agent: Agent) {
    const replies: { attempt: string; text: string }[] = [];
    for (const entry of this.tools.filter(({ tool }) => tool.annotations.readOnlyHint && tool.group !== 'browser')) {
      const { name, input } = entry.tool;
      const idFields = Object.keys(input).filter((field) => ID_FIELD.test(field));
      for (const id of [{}, ...idFields.flatMap((field) => this.ids.map((each) => ({ [field]: each })))]) {
        const args = argumentsFor(entry, TRIAL, { ...id, ...('cursor' in input && 'id' in id && { cursor: 0 }) });
        const reply = await agent.attempt(name, { ...args, ...('wait_ms' in input && { wait_ms: 0 }) });
        replies.push({ attempt: `${name} ${JSON.stringify(args)}`, text: JSON.stringify(reply) });
      }
    }
    return replies;
  }

  /** The bytes in the workspace's files. */
  size() {
    const stats = readdirSync(this.folder, { recursive: true }).map((path) => statSync(join(this.folder, `${path}`)));
    return stats.reduce((sum, each) => sum + (each.isFile() ? each.size : 0), 0);
  }
}

export function useTrial(tools: CatalogEntry[]) {
  const templates = { small: { limits: { disk_mb: BUDGET_MB } } };
  const trial = new Trial(useMatrixBerth({ templates }, { BERTH_WORKSPACE_POLL_SECONDS: '0.5' }), tools);
  beforeAll(() => trial.build(), 180_000);
  return trial;
}
