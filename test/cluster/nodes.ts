import { expect, type TestContext, test } from 'vitest';
import { output } from '../engine/programs.ts';
import { FIRST, type Installation, SECOND } from './installation.ts';

/** Only the guests' nodes are cordoned or killed: those of a cluster that is given may have other work. */
function requireGuests({ skip }: TestContext) {
  const switches = process.env.GUEST_SWITCHES;
  skip(!switches, 'needs the guests, whose nodes and API server may be stopped');
  return async (action: string) => expect((await fetch(`${switches}/${action}`, { method: 'POST' })).ok).toBe(true);
}

export function nodes(berth: Installation) {
  const { kubectl } = berth;
  const call = (name: string, args: Record<string, unknown> = {}) => berth.agent.call(name, args);
  const sh = (command: string, workspace?: string) => berth.agent.sh(command, { workspace });
  const nodeOf = async (workspace: string) => (await berth.podOf(workspace)).spec.nodeName;

  test('an eviction is told once, and the files stay', async () => {
    await sh('echo kept > evicted');
    const { metadata } = await berth.podOf('default');
    const path = `/api/v1/namespaces/${metadata.namespace}/pods/${metadata.name}/eviction`;
    const input = JSON.stringify({ apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name: metadata.name } });
    await output(['kubectl', 'create', `--raw=${path}`, '--filename=-'], { env: kubectl.env, input });
    await expect.poll(() => berth.names('pods')).not.toContain(metadata.name);
    expect((await call('read_text_file', { path: 'evicted' })).text).toMatch(/kept[\s\S]*was evicted from node/);
    expect((await call('read_text_file', { path: 'evicted' })).text).not.toContain('from node');
  });

  test('a process outlives an outage of the API server', async (context) => {
    const flip = requireGuests(context);
    const { id } = (
      await call('start_background_process', { command: 'echo started; sleep 3600', wait_for: 'started' })
    ).data;
    await flip('stop-api-server');
    await flip('start-api-server');
    await berth.reach();
    await expect.poll(async () => (await call('read_process_output', { id })).data.status).toBe('running');
    await call('stop_background_process', { id });
  });

  test('a fork crosses from one node to the other', async (context) => {
    requireGuests(context);
    await berth.createAwayFrom(SECOND, { name: 'parent' });
    const sum = await sh('head -c 5M /dev/urandom > data; echo home > ~/note; sha256sum data', 'parent');
    await berth.createAwayFrom(FIRST, { name: 'child', from_workspace: 'parent' });
    expect([await nodeOf('parent'), await nodeOf('child')]).toEqual([FIRST, SECOND]);
    expect(await sh('sha256sum data; cat ~/note', 'child')).toBe(`${sum}home\n`);
  });

  test('when a node is lost, its workspace says so, and is rebuilt on the other from its last checkpoint', async (context) => {
    const flip = requireGuests(context);
    const sum = await sh('echo late > late; sha256sum data late ~/note', 'child');
    await call('create_checkpoint', { workspace: 'child' });
    await expect(berth.berth('checkpoint', 'rebuild', '--workspace=child')).rejects.toThrow('has not lost its disk');
    await flip('kill-second-node');
    const said = async () => (await berth.agent.attempt('list_background_processes', { workspace: 'child' })).text;
    await expect.poll(said).toMatch(/node, 127\.0\.0\.3, does not answer.*berth checkpoint rebuild/);
    expect(await sh('cat ~/note', 'parent')).toBe('home\n');

    expect(await berth.berth('checkpoint', 'rebuild', '--workspace=child')).toContain('Rebuilt child from checkpoint');
    expect([await nodeOf('child'), await sh('sha256sum data late ~/note', 'child')]).toEqual([FIRST, sum]);

    const { labels } = (await berth.podOf('child')).metadata;
    await call('delete_workspace', { name: 'child' });
    await berth.berth('workspace', 'purge', 'child');
    const left = () =>
      kubectl.run('get', 'pods,pvc', `--selector=berth.workspace=${labels['berth.workspace']}`, berth.inWorkspaces);
    await expect.poll(left).toBe('');
  });
}
