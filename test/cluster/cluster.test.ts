import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { runtimeContract } from '../runtimes/contract.ts';
import { sshContract } from '../runtimes/ssh.ts';
import { features } from './features.ts';
import { isolation } from './isolation.ts';
import { network } from './network.ts';
import { nodes } from './nodes.ts';
import { operator } from './operator.ts';
import { ServerInPod } from './server-in-pod.ts';
import { ServerOutside } from './server-outside.ts';

vi.setConfig({ testTimeout: 30 * 60_000, hookTimeout: 30 * 60_000 });

describe('on Kubernetes', () => {
  if (!process.env.CLUSTER_SERVER_IMAGE)
    return test('with real kubelets', ({ skip }) => skip('needs a cluster; `npm run test:cluster` boots one'));
  const berth = process.env.CLUSTER_SERVER_OUTSIDE ? new ServerOutside() : new ServerInPod();
  beforeAll(() => berth.install());
  afterAll(() => berth.dispose());

  test('one `helm install` serves a workspace in a pod', async () => {
    expect(await berth.agent.sh('echo hello')).toBe('hello\n');
    expect((await berth.agent.call('workspace_info')).data).toMatchObject({ runtime: 'kubernetes' });
    expect(await berth.names('pods')).toEqual(['named-default']);
  });

  describe('the runtime contract', () =>
    runtimeContract({ agent: () => berth.agent, restartServer: (signal) => berth.restartServer(signal) }));
  describe('from another machine', () =>
    sshContract({ url: () => `http://127.0.0.1:${berth.port}`, berth: (...args) => berth.berth(...args) }));
  describe('from inside a workspace', () => isolation(berth));
  describe('the way out', () => network(berth));
  describe('features', () => features(berth));
  describe('the operator', () => operator(berth));
  describe('nodes', () => nodes(berth));
});
