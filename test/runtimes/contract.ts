import { createHash, randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import type { Agent } from '../support/agent.ts';

export interface ContractSubject {
  agent(): Agent;
  /** Ends the server with this signal, and starts it again. */
  restartServer(signal: 'SIGKILL' | 'SIGTERM'): Promise<void>;
}

/** What holds on every runtime, seen through MCP alone. */
export function runtimeContract({ agent, restartServer }: ContractSubject) {
  const call: Agent['call'] = (name, args) => agent().call(name, args);
  const sh: Agent['sh'] = (command, args) => agent().sh(command, args);
  const start = async (command: string, args: object) =>
    (await call('start_background_process', { command, ...args })).data;
  const statusOf = async (id: string) => (await call('read_process_output', { id })).data.status;

  test('file tools and commands share one folder, and the home folder is another', async () => {
    await call('write_text_file', { path: 'contract/a.txt', content: 'from a tool\n' });
    expect(await sh('pwd; cat contract/a.txt; echo from a command > contract/b.txt')).toBe('/workspace\nfrom a tool\n');
    expect((await call('read_text_file', { path: 'contract/b.txt' })).data.text).toContain('from a command');
    expect((await call('search_text', { pattern: 'from a', path: 'contract' })).data.matches).toHaveLength(2);
    expect(await sh('echo kept > ~/note; echo "$HOME"')).toBe('/home/berth\n');
  });

  test('megabytes cross the link unchanged in both directions, beside other calls', async () => {
    const content = randomBytes(3 * 2 ** 20).toString('base64');
    const sha256 = createHash('sha256').update(content).digest('hex');
    const echoes = Array.from({ length: 8 }, (_, index) => sh(`echo ${index}`));
    await call('write_text_file', { path: 'contract/large.txt', content });
    expect((await Promise.all(echoes)).join('')).toBe('0\n1\n2\n3\n4\n5\n6\n7\n');
    expect(await sh('sha256sum contract/large.txt')).toContain(sha256);
    const { data } = await call('read_bytes', { path: 'contract/large.txt', offset: 2 ** 20, length: 2 ** 20 });
    expect(data.bytesRead).toBeGreaterThan(10_000);
    expect(atob(data.base64) === content.slice(2 ** 20, 2 ** 20 + data.bytesRead)).toBe(true);
  });

  test("a command has a named user, no capabilities, and none of the server's settings", async () => {
    expect(await sh('whoami')).toBe('berth\n');
    expect(await sh('grep -E "^(CapEff|NoNewPrivs)" /proc/self/status')).toMatch(/CapEff:\s0+\nNoNewPrivs:\s1/);
    expect(await sh('env')).not.toMatch(/^(BERTH_(TOKEN|DATA_DIR|PORT)|NODE_ENV|DOCKER_HOST)=/m);
    expect(await sh('touch /opt/berth/x 2>&1 || true')).toMatch(/Read-only|Permission denied/);
  });

  test('a fork has dependencies, links, modes and home, less credentials, and shares no later write', async () => {
    const [parent, fork] = [{ workspace: 'contract-parent' }, { workspace: 'contract-fork' }];
    await call('create_workspace', { name: parent.workspace });
    await sh(
      `mkdir -p node_modules/.bin node_modules/tool ~/.ssh ~/.cache/locked
      echo 'echo one' > node_modules/tool/run; chmod 750 node_modules/tool/run; ln -s ../tool/run node_modules/.bin/tool
      echo one | tee ~/.profile-note ~/.ssh/id ~/.netrc > ~/.cache/locked/file; chmod 555 ~/.cache/locked`,
      parent,
    );
    await call('create_workspace', { name: fork.workspace, from_workspace: parent.workspace });
    const look =
      'node_modules/.bin/tool; cat ~/.profile-note ~/.cache/locked/file; stat -c "%a %h" node_modules/tool/run';
    expect(await sh(`${look}; ls -d ~/.ssh ~/.netrc 2>/dev/null || true`, fork)).toBe('one\none\none\n750 1\n');
    await sh('echo "echo two" >> node_modules/tool/run; echo two >> ~/.profile-note', fork);
    await sh('echo three >> ~/.cache/locked/file', parent);
    expect(await sh(`${look}; cat ~/.ssh/id`, parent)).toBe('one\none\none\nthree\n750 1\none\n');
    expect(await sh('cat ~/.cache/locked/file', fork)).toBe('one\n');
    for (const { workspace } of [parent, fork]) await call('delete_workspace', { name: workspace });
  });

  test('a terminal answers a prompt', async () => {
    const { id } = await start('read -p "Name? " name; echo "Hello, $name, on $(tty)"', {
      tty: true,
      wait_for: 'Name',
    });
    const { data } = await call('write_process_input', { id, text: 'owner\n', wait_for: 'on /dev/\\S+' });
    expect(data.output).toContain('Hello, owner, on /dev/pts/');
  });

  test('orphans leave no zombies', async () => {
    await sh('for i in 1 2 3 4 5; do (sleep 0.1 &); done; sleep 1');
    await expect.poll(() => sh('grep -ls "^State:.Z" /proc/[0-9]*/status || true')).toBe('');
  });

  test.each(['SIGKILL', 'SIGTERM'] as const)(
    'a process, its log and its port outlive a %s of the server',
    async (signal) => {
      const script = 'const s = require("http").createServer().listen(0, () => console.log("port", s.address().port))';
      const { id, output } = await start(`node -e '${script}'`, { wait_for: 'port \\d+' });
      const port = Number(/port (\d+)/.exec(output)![1]);
      await restartServer(signal);
      const { data } = await call('read_process_output', { id, wait_for_port: port });
      expect(data).toMatchObject({ status: 'running', output });
      expect((await call('list_background_processes')).text).toContain(String(port));
      await call('stop_background_process', { id });
      expect(await statusOf(id)).toBe('exited');
    },
  );

  test('a killed daemon comes back with files and home intact, and its processes say interrupted', async () => {
    await sh('echo kept | tee ~/kept > kept');
    const { id } = await start('echo once >> contract-runs; echo started; sleep 600', { wait_for: 'started' });
    await agent().attempt('run_terminal_command', { command: 'kill -9 $PPID' });
    await expect.poll(() => statusOf(id)).toBe('interrupted');
    expect(await sh('cat kept ~/kept contract-runs')).toBe('kept\nkept\nonce\n');
  });
}
