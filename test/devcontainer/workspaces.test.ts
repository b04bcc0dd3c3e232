import { afterAll, expect, test } from 'vitest';
import { outcome } from '../policy/support.ts';
import { useBerth } from '../support/berth.ts';
import { addPerson } from '../support/people.ts';
import { GIT_HOST, startGitServer } from '../workspaces/git-server.ts';
import { view } from '../workspaces/support.ts';

const FILE = `\uFEFF// As an editor on Windows saves it.
{
  "name": "App",
  "image": "example.com/team/dev:1",
  "features": { "example.com/features/go:1": {} },
  "mounts": ["source=/,target=/host,type=bind"],
  "privileged": true,
  "initializeCommand": "echo initialize >> order",
  "containerEnv": { "STAGE": "file", "FROM_SERVER": "\${localEnv:BERTH_DATA_DIR}", "COPY": "\${containerEnv:KEY}" },
  "remoteEnv": { "PATH": "\${containerEnv:PATH}:\${containerWorkspaceFolder}/bin" },
  "postCreateCommand": { "a": "echo post >> order", "b": ["touch", "$(two words)"] }, /* last */
  "onCreateCommand": "echo create $STAGE >> order",
  "postStartCommand": "echo start >> starts; sleep 600",
}`.replaceAll('\n', '\r\n');

const git = await startGitServer();
afterAll(() => git.close());

const berth = useBerth({
  env: { BERTH_NETWORK_PRIVATE_HOSTS: GIT_HOST, BERTH_QUOTA_WORKSPACES: '50', BERTH_CALL_WAIT_MS: '45000' },
  config: {
    workspaces: { default: { secrets: ['KEY'] } },
    templates: { app: { devcontainer: true, setup: 'echo setup > order' } },
    policy: {
      rules: [
        { command: 'curl', tier: 'deny', reason: 'no downloads' },
        { command: 'mkdir', tier: 'ask' },
      ],
    },
  },
});

/** A workspace whose first files are these. */
async function createWith(name: string, files: Record<string, string>, args: object = {}, agent = berth.agent) {
  await berth.sh('rm -rf .devcontainer .devcontainer.json');
  for (const [path, content] of Object.entries(files)) await berth.call('write_text_file', { path, content });
  const { id } = (await berth.call('create_checkpoint')).data;
  return agent.call('create_workspace', { name, from_checkpoint: id, devcontainer: true, ...args });
}
const json = (content: object) => ({ '.devcontainer.json': JSON.stringify(content) });

test('variables and lifecycle commands are honoured, and the rest is named', async () => {
  await berth.api('PUT', '/api/secrets/:name', { name: 'KEY', value: 'a value that is stored' });
  const { text } = await createWith('app', { '.devcontainer/devcontainer.json': FILE });
  expect(text).toContain('These have no effect here: features, mounts, privileged, initializeCommand.');
  expect(text).toContain('example.com/team/dev:1, is not used');
  const sh = (command: string) => berth.sh(command, { workspace: 'app' });
  expect(await sh('cat order; ls -d \\$*')).toBe('create file\npost\n$(two words)\n');
  expect(await sh(`echo "[$FROM_SERVER][$COPY][\${#KEY}]"; echo "\${PATH##*:}"`)).toBe('[][][22]\n/workspace/bin\n');
  expect(berth.auditEntries()).toContainEqual(
    expect.objectContaining({ event: 'command.started', workspace: 'app', tool: 'onCreateCommand' }),
  );
});

test('postStartCommand runs at each start of the workspace, and not at a restart of the server', async () => {
  const starts = async (workspace: string) =>
    (await berth.sh('cat starts || true', { workspace })).split('\n').length - 1;
  const running = async () =>
    (await berth.call('list_background_processes', { workspace: 'app' })).data.processes.filter(
      (each: any) => each.name === 'postStartCommand' && each.status === 'running',
    );
  await expect.poll(() => starts('app')).toBe(1);
  await berth.restart();
  expect(await running()).toHaveLength(1);
  await berth.api('POST', '/api/workspaces/:workspace/stop', { workspace: 'app' });
  await expect.poll(() => starts('app')).toBe(2);

  await berth.call('create_workspace', { name: 'fork', from_workspace: 'app' });
  await expect.poll(() => starts('fork')).toBe(3);
  expect(await berth.sh('cat order; echo $STAGE', { workspace: 'fork' })).toBe('create file\npost\nfile\n');
});

test('nothing of the file is followed unasked', async () => {
  await createWith('plain', json({ containerEnv: { STAGE: 'x' }, onCreateCommand: 'touch ran' }), {
    devcontainer: null,
  });
  expect(await berth.sh('ls; echo "[$STAGE]"', { workspace: 'plain' })).toBe('[]\n');
});

test("a repository's file is mentioned, and followed where a template asks", async () => {
  const git_url = git.url('app.git#next');
  const { text } = await berth.call('create_workspace', { name: 'mentioned', git_url });
  expect(text).toContain('It has .devcontainer.json, which is followed only');
  await berth.call('create_workspace', { name: 'followed', template: 'app', git_url });
  const ran = (workspace: string) => berth.sh('ls | grep -c ^ran$ || true', { workspace });
  expect([await ran('mentioned'), await ran('followed')]).toEqual(['0\n', '1\n']);
});

test('a template that asks for a file which is not there says so', async () => {
  const { text } = await berth.call('create_workspace', { name: 'bare', template: 'app' });
  expect(text).toContain('It has no devcontainer.json');
  expect(await view(berth, 'bare')).toMatchObject({ setupFailure: null });
});

test.each([
  [
    'failing',
    json({ onCreateCommand: 'exit 4', postCreateCommand: 'touch ran' }),
    'onCreateCommand failed (exit code 4)',
  ],
  ['denied', json({ postCreateCommand: 'touch ran; curl --version' }), 'The policy forbids "curl" (no downloads)'],
  ['broken', { '.devcontainer.json': '{\n"onCreateCommand": "touch ran"\n"a": 1}' }, 'line 3 is not valid JSON'],
  ['huge', { '.devcontainer.json': ' '.repeat(300_000) }, 'larger than 256 KB'],
  ['two', { '.devcontainer/a/devcontainer.json': '{}', '.devcontainer/b/devcontainer.json': '{}' }, 'Copy one to'],
])('a %s set-up keeps the workspace, and says why', async (name, files, reason) => {
  const { text } = await createWith(name, files);
  const { setupFailure } = await view(berth, name);
  expect(setupFailure).toBeTruthy();
  expect(`${text} ${setupFailure}`).toContain(reason);
  expect(await berth.sh('ls', { workspace: name })).toBe('');
});

test('a command that wants approval waits for a person', async () => {
  const creating = createWith('asked', json({ postCreateCommand: 'mkdir made' }));
  const pending = async () => (await berth.api('GET', '/api/approvals')).approvals;
  await expect.poll(pending).toMatchObject([{ workspace: 'asked', tool: 'postCreateCommand', summary: 'mkdir made' }]);
  await berth.api('POST', '/api/approvals/:id', { id: (await pending())[0].id, decision: 'once' });
  const { data } = await creating;
  if (data.taskId) await outcome(berth.agent, data.taskId);
  expect(await berth.sh('ls', { workspace: 'asked' })).toBe('made\n');
});

test('a token that may run no commands runs none this way', async () => {
  const { agent } = await (await addPerson(berth, 'ada')).connect({ groups: ['workspaces', 'files'] }, 'narrow');
  const { text } = await createWith('narrow', json({ postStartCommand: 'touch ran' }), {}, agent);
  expect(text).toContain('This client may run no commands');
  await berth.api('POST', '/api/workspaces/:workspace/stop', { workspace: 'narrow' });
  expect((await berth.call('list_background_processes', { workspace: 'narrow' })).data.processes).toEqual([]);
});
