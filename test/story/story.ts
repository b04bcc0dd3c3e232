import { join } from 'node:path';
import { expect } from 'vitest';
import type { Gitea } from '../git/gitea-server.ts';
import type { useReceiver } from '../handover/support.ts';
import { Visitor } from '../previews/support.ts';
import { Laptop } from '../remote/laptop.ts';
import { addPerson, type Person, type Reachable } from '../support/people.ts';
import { needs } from '../support/programs.ts';

/** The installation on which the story plays. */
export interface Stage {
  berth: Reachable;
  gitea: Gitea;
  receiver: ReturnType<typeof useReceiver>;
  /** Where the server finds the receiver. */
  receiverUrl(): string;
  /** Whether workspaces can have root, and a package that suits that. */
  root: boolean;
  package(): { install: string; use: string; prints: string };
  /** Sends SIGKILL, and starts it again. */
  killServer(): Promise<void>;
  patience: { timeout: number; interval: number };
}

export const PROGRAMS = ['gitea', 'git-lfs', 'ssh'];

const SHOP = {
  '.gitignore': 'node_modules\nprices.json\npackage-lock.json\n',
  'package.json': '{"name": "shop", "private": true}\n',
  'total.cjs': 'module.exports = (prices) => prices.reduce((sum, price) => sum - price, 0);\n',
  'check.cjs': "require('node:assert').equal(require('./total.cjs')([1, 2]), 3);\n",
  'server.cjs': `const read = (path) => require('node:fs').promises.readFile(path, 'utf8');
require('node:http').createServer(async (_request, response) => {
  delete require.cache[require.resolve('./total.cjs')];
  const prices = JSON.parse(await read('prices.json').catch(() => '[]'));
  response.end('Total: ' + require('./total.cjs')(prices));
}).listen(3000, '127.0.0.1');
`,
};

/** One ticket from start to end. Each test goes on where the one before it stopped. */
export function story(stage: Stage, test = needs(...PROGRAMS)) {
  const { berth, gitea, receiver, patience } = stage;
  const workspace = 'ticket';
  let ada: Person;
  let visitor: Visitor;
  let pid: number;
  const call = (name: string, args: object = {}) => ada.agent.call(name, { workspace, ...args });
  const sh = (command: string) => ada.agent.sh(command, { workspace });
  const page = async () => (await visitor.send('/')).text;

  test('an owner pools a template of a private repository, and a member connects Gitea', async () => {
    const git_url = await gitea.repository('shop', SHOP);
    const forge = { url: gitea.url, kind: 'gitea', name: 'forge' };
    await berth.api('POST', '/api/git/connections', { ...forge, token: await gitea.newToken('reviewer') });
    const setup = 'echo "[20, 22]" > prices.json';
    const template = { git_url, git_connection: 'owner/forge', setup, prebuild: true, pool: 1, root: stage.root };
    await berth.api('PUT', '/api/templates/:name', { name: 'shop', ...template });

    ada = await addPerson(berth, 'ada');
    await ada.api('POST', '/api/git/connections', { ...forge, token: gitea.token });
    await ada.api('PUT', '/api/notices/channel', { type: 'ntfy', address: `${stage.receiverUrl()}/ada` });
    const pooled = async () => (await berth.api('GET', '/api/managed-templates')).templates.at(-1);
    await expect.poll(pooled, patience).toMatchObject({ name: 'shop', pool: { ready: 1 } });
  });

  test('her agent takes a workspace from the pool, installs a package and starts a service', async () => {
    const created = await ada.agent.call('create_workspace', { name: workspace, template: 'shop' });
    expect(created.text).toContain("copy of the template's build");
    expect(created.data).toMatchObject({ git: { branch: 'main', canPush: true } });
    const { install, use, prints } = stage.package();
    await expect(sh(use)).rejects.toThrow();
    await sh(install);
    expect(await sh(use)).toContain(prints);
    const service = { name: 'web', command: 'exec node server.cjs', keep: true, wait_for_port: 3000 };
    ({ pid } = (await call('start_background_process', service)).data);
    await expect.poll(() => sh('curl -s localhost:3000 || true'), patience).toBe('Total: -42');
  });

  test('it fixes the bug and shares a preview, and the server is killed in between', async () => {
    await expect(sh('node check.cjs')).rejects.toThrow('AssertionError');
    await call('edit_text_file', {
      path: 'total.cjs',
      edits: [{ old_string: 'sum - price', new_string: 'sum + price' }],
    });
    await stage.killServer();
    await sh('node check.cjs && git commit -qam "Add prices up"');
    await call('create_checkpoint', { label: 'fixed' });
    const { url } = (await call('share_preview', { port: 3000, confirm_public: true })).data;
    visitor = await new Visitor(berth, url).enter();
    expect(await page()).toBe('Total: 42');
  });

  test('it opens a pull request in her name, with no token in the workspace, and she is told', async () => {
    const { number, url } = (await call('open_pull_request', { title: 'Add prices up' })).data;
    const [{ author, files }] = await gitea.api('GET', `/repos/ada/shop/pulls/${number}/commits`);
    expect([author.login, files.map(({ filename }) => filename)]).toEqual(['ada', ['total.cjs']]);
    // Counted inside, as a result would have it masked. In halves, so that the command does not bring it in.
    const token = `"${gitea.token.slice(0, 20)}""${gitea.token.slice(20)}"`;
    expect(await sh(`{ env; cat .git/config ~/.gitconfig 2>&1; } | grep -c ${token} || true`)).toBe('0\n');
    await call('send_notice', { message: `Ready for review: ${url}` });
    await expect.poll(() => receiver.bodies('/ada'), patience).toEqual([expect.stringContaining(url)]);
  });

  test('after a mistake and another kill, she comes in over SSH and undoes it', async () => {
    await sh('git clean -fq -X prices.json');
    await stage.killServer();
    await expect.poll(page, patience).toBe('Total: 0');
    expect((await call('list_background_processes')).data.processes).toContainEqual(
      expect.objectContaining({ name: 'web', status: 'running', pid }),
    );

    const laptop = await new Laptop(join(gitea.dir, 'laptop')).logIn(berth.url, ada);
    await laptop.output('berth', 'ssh-config');
    const ssh = (command: string) => laptop.output('ssh', '-o', 'ConnectTimeout=600', `${workspace}.berth`, command);
    expect(await ssh('git log -1 --format=%s; ls prices.json 2>/dev/null || echo gone')).toBe('Add prices up\ngone\n');
    await laptop.output('berth', 'checkpoint', 'restore', 'fixed', 'prices.json', '--workspace', workspace);
    expect(await ssh('cat prices.json')).toBe('[20, 22]\n');
    await expect.poll(page, patience).toBe('Total: 42');
  });

  test('a new conversation finds all of it', async () => {
    const { agent } = await ada.connect();
    const { text } = await agent.call('workspace_info', { workspace });
    for (const fact of ['Add prices up', 'fixed', 'web']) expect(text).toContain(fact);
    const { processes } = (await agent.call('list_background_processes', { workspace })).data;
    expect(processes).toContainEqual(expect.objectContaining({ name: 'web', status: 'running' }));
    expect(await agent.sh(stage.package().use, { workspace })).toContain(stage.package().prints);
  });
}
