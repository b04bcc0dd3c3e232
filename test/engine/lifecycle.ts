import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { type Deployment, docker, PATIENCE, PROJECT } from './deployment.ts';

/** Puts a relay between the keeper and the engine, so that stopping it takes the engine away from the keeper alone. */
const RELAYED_ENGINE = `
services:
  keeper:
    environment: { DOCKER_HOST: "unix:///relay/engine.sock" }
    volumes: ["relay:/relay"]
  relay:
    image: ${PROJECT}-sandbox
    user: "0"
    network_mode: none
    volumes: ["relay:/relay", "\${DOCKER_SOCKET:-/var/run/docker.sock}:/engine.sock"]
    command:
      - node
      - -e
      - |
        fs.rmSync('/relay/engine.sock', { force: true });
        net.createServer({ allowHalfOpen: true }, (client) => {
          stream.pipeline(client, net.connect({ path: '/engine.sock', allowHalfOpen: true }), client, () => {});
        }).listen({ path: '/relay/engine.sock', writableAll: true, readableAll: true });
volumes: { relay: }
`;

export function lifecycle(deployment: Deployment) {
  const sh = (command: string) => deployment.agent.sh(command);
  const startSleeper = async () =>
    (await deployment.agent.call('start_background_process', { command: 'sleep 9000' })).data.id;
  const statusOf = async (id: string) => (await deployment.agent.call('read_process_output', { id })).data.status;
  beforeAll(() => deployment.addWorkspaces());

  test('an upgrade that replaces every service keeps processes alive', async () => {
    const id = await startSleeper();
    await deployment.write({ '.env': '' });
    await deployment.compose('up', '--detach', '--no-build', '--force-recreate');
    await deployment.ready();
    expect(await statusOf(id)).toBe('running');
    await deployment.agent.call('stop_background_process', { id });
  });

  test('every service with a health check turns healthy', async () => {
    const health = () => deployment.compose('ps', '--format', '{{.Service}} {{.Health}}', 'caddy', 'server');
    await expect.poll(health, PATIENCE).toBe('caddy healthy\nserver healthy');
  });

  test('an engine that is away is a coded error, and its return needs no restart', async () => {
    // Replacing the keeper alone leaves the server ready, so only a call shows that the new one answers.
    async function override(file: string) {
      await deployment.write({ 'compose.override.yaml': file });
      await deployment.up();
      await expect.poll(() => sh('echo back'), PATIENCE).toBe('back\n');
    }
    onTestFinished(() => override('services: {}\n'), 2 * PATIENCE.timeout);
    await override(RELAYED_ENGINE);
    const id = await startSleeper();
    await deployment.compose('stop', 'relay');
    expect((await deployment.agent.fail('list_background_processes')).code).toBe('E_WORKSPACE_UNAVAILABLE');
    await deployment.compose('start', 'relay');
    await expect.poll(() => statusOf(id), PATIENCE).toBe('running');
    await deployment.agent.call('stop_background_process', { id });
  });

  test('a keeper that is killed is a coded error, and processes outlive it', async () => {
    const id = await startSleeper();
    await deployment.compose('kill', 'keeper');
    expect((await deployment.agent.fail('list_background_processes')).message).toContain('logs keeper');
    await deployment.compose('start', 'keeper');
    await expect.poll(() => statusOf(id), PATIENCE).toBe('running');
    await deployment.agent.call('stop_background_process', { id });
  });

  test('a new image reaches an old workspace once nothing runs in it, with its files intact', async () => {
    await sh('echo kept | tee before-upgrade > ~/before-upgrade');
    const id = await startSleeper();
    onTestFinished(await deployment.replaceImage());

    const editionAfterRestart = async () => {
      await deployment.restartServer();
      return sh('echo "$EDITION"; cat before-upgrade ~/before-upgrade');
    };
    expect(await editionAfterRestart()).toBe('\nkept\nkept\n');
    await deployment.agent.call('stop_background_process', { id });
    expect(await editionAfterRestart()).toBe('second\nkept\nkept\n');
  });

  test("BERTH_WORKSPACE_DIR serves a folder of the operator's", async () => {
    await deployment.write({ 'project/notes': 'mine\n', '.env': `BERTH_WORKSPACE_DIR=${deployment.dir}/project\n` });
    await deployment.up();
    expect(await sh('cat notes; echo added > reply')).toBe('mine\n');
    expect(await deployment.onHost('cat project/reply')).toBe('added');
    await deployment.agent.call('create_workspace', { name: 'of-mine', from_workspace: 'default' });
    expect(await deployment.agent.sh('cat notes', { workspace: 'of-mine' })).toBe('mine\n');
    await deployment.agent.call('delete_workspace', { name: 'of-mine' });
    await deployment.write({ '.env': '' });
    await deployment.up();
  });

  test("every file is the operator's, after `docker compose exec` too", async () => {
    expect(await deployment.berth('token', 'create', 'from-exec')).toMatch(/\S{32}/);
    await expect(deployment.berth('init', '--yes')).rejects.toThrow('docker compose run --rm init');
    await deployment.compose('run', '--rm', '-T', 'init', '--yes');
    expect(await deployment.onHost('cat .env')).toContain(`BERTH_PORT=`);
    expect(await deployment.onHost('find . ! -uid "$(stat -c %u .)"')).toBe('');
  });

  test("`down` removes this project's workspaces and no other container, and deletes no file", async () => {
    const labels = ['berth.installation=other', 'berth.compose-project=other', 'berth.workspace=default'];
    const options = [...labels.map((label) => `--label=${label}`), '--detach', '--network=none'];
    const stranger = await docker('run', ...options, `${PROJECT}-sandbox`, 'sleep', '9000');
    onTestFinished(async () => void (await docker('rm', '--force', stranger)));
    await sh('echo kept > before-down');
    const id = await startSleeper();
    await deployment.agent.call('start_background_process', { command: 'sleep 9000', workspace: 'left' });

    await deployment.compose('down');
    expect(await deployment.workspaceContainers()).toEqual([]);
    expect(await docker('network', 'ls', '--quiet', `--filter=label=berth.compose-project=${PROJECT}`)).toBe('');
    expect(await docker('inspect', '--format={{.State.Status}}', stranger)).toBe('running');

    await deployment.up();
    expect(await sh('cat before-down')).toBe('kept\n');
    expect(await statusOf(id)).toBe('interrupted');
  });

  test('a checkout that belongs to root gives workspaces a user of no rank, who still owns their files', async ({
    skip,
  }) => {
    skip(!deployment.inGuest, 'would leave files of root on this machine; it runs in the guest');
    skip(deployment.rootless, 'under a rootless engine, root is the operator');
    await sh('echo kept > before-root');
    await deployment.compose('down');
    await deployment.onHost('chown -R 0:0 .');
    await deployment.up();
    expect(await sh('id -u; echo more >> before-root; cat before-root')).toBe('1000\nkept\nmore\n');
  });

  test("`berth uninstall --purge` ends the workspaces and empties the data folder, but not the operator's", async () => {
    await deployment.onHost('mkdir -p project && echo mine > project/notes');
    await startSleeper();
    await deployment.compose('stop', 'server');
    await deployment.compose('run', '--rm', '-T', 'server', 'uninstall', '--purge', '--yes');
    expect(await deployment.workspaceContainers()).toEqual([]);
    expect(await deployment.onHost('find data -mindepth 1 | sort; cat project/notes')).toBe(
      'data/daemon\ndata/workspaces\nmine',
    );
    expect(await docker('volume', 'ls', '--quiet', `--filter=label=berth.compose-project=${PROJECT}`)).toBe('');
  });
}
