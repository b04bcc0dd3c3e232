import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { runtimeContract } from '../runtimes/contract.ts';
import { sshContract } from '../runtimes/ssh.ts';
import { Deployment } from './deployment.ts';
import { devcontainer } from './devcontainer.ts';
import { features } from './features.ts';
import { isolation } from './isolation.ts';
import { job } from './job.ts';
import { keeper } from './keeper.ts';
import { lifecycle } from './lifecycle.ts';
import { network } from './network.ts';
import { operator } from './operator.ts';
import { prepared } from './prepared.ts';
import { preparedKills } from './prepared-kills.ts';
import { engineAnswers } from './programs.ts';
import { publicWays } from './public-ways.ts';
import { root } from './root.ts';
import { story } from './story.ts';
import { upgrade } from './upgrade.ts';

vi.setConfig({ testTimeout: 15 * 60_000, hookTimeout: 30 * 60_000 });

describe('under Compose', () => {
  if (!engineAnswers()) {
    return test('on a real engine', ({ skip }) => skip('needs DOCKER_HOST; `npm run test:engine` boots an engine'));
  }
  const deployment = new Deployment();
  beforeAll(async () => {
    await deployment.create();
    await deployment.up();
    await deployment.connect();
  });
  afterAll(() => deployment.dispose());

  test('a fresh checkout with no .env prints what to paste, and serves a container', async () => {
    const banner = await deployment.logs('server');
    expect(banner).toContain(`${deployment.url}/mcp`);
    expect(banner).toContain('Authorization: Bearer');
    const { data } = await deployment.agent.call('workspace_info');
    expect(data).toMatchObject({ runtime: 'docker', isolation: 'container' });
  });

  describe('the runtime contract', () =>
    runtimeContract({
      agent: () => deployment.agent,
      async restartServer(signal) {
        if (signal === 'SIGKILL') await deployment.compose('kill', 'server');
        await deployment.restartServer();
      },
    }));
  describe('from another machine', () =>
    sshContract({ url: () => deployment.url, berth: (...args) => deployment.berth(...args) }));
  describe('a whole job', () => job(deployment));
  describe('features in a container', () => features(deployment));
  describe('the command line', () => operator(deployment));
  describe('from inside a workspace', () => isolation(deployment));
  describe('from inside the server', () => keeper(deployment));
  describe('with root', () => root(deployment));
  describe('prepared workspaces', () => prepared(deployment));
  describe('kills while preparing', () => preparedKills(deployment));
  describe('devcontainer.json', () => devcontainer(deployment));
  describe('a ticket, from start to end', () => story(deployment));
  describe('network modes', () => network(deployment));
  describe('going public', () => publicWays(deployment));
  describe('over its life', () => lifecycle(deployment));
  describe('from the release', () => upgrade(deployment));
});
