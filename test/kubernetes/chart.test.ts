import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { findProgram, needs } from '../support/programs.ts';
import { CONTROL_PLANE_PROGRAMS } from './control-plane.ts';
import { IN_SERVERS, IN_WORKSPACES, Release, RUNNING } from './release.ts';

const DEFAULT = 'berth.workspace=default';

describe('the chart, on a real control plane', () => {
  if (!CONTROL_PLANE_PROGRAMS.every(findProgram)) return needs(...CONTROL_PLANE_PROGRAMS)('installs', () => {});
  const release = new Release();
  const { admin, asServer, berth } = release;
  beforeAll(() => release.install(), 600_000);
  afterAll(() => release.dispose());

  async function refusal(workspace = 'default') {
    let reply = await berth.attempt('list_background_processes', { workspace });
    const id = reply.data.taskId;
    while (id && reply.data.status === 'running') reply = await berth.attempt('task_result', { id });
    expect(reply.text).toContain('E_WORKSPACE_UNAVAILABLE');
    return reply.text;
  }

  /** What an agent is told when the kubelet reports this of the new pod. */
  async function refusalAfter(status: object) {
    await release.confirmEnd(DEFAULT);
    const told = refusal();
    await release.report((await release.scheduledPod(DEFAULT)).metadata.name, status);
    return told;
  }

  test('its own pods meet the restricted level, and the ingress has the wildcard', async () => {
    const components = async () =>
      (await admin.get('pods', IN_SERVERS)).items.map(
        ({ metadata }: any) => metadata.labels['app.kubernetes.io/component'],
      );
    await expect.poll(async () => (await components()).sort(), { interval: 500 }).toEqual(['server', 'tunnel']);
    const { rules, tls } = (await admin.get('ingress', 'berth', IN_SERVERS)).spec;
    const hosts = ['berth.example.com', '*.example.com'];
    expect([rules.map(({ host }: any) => host), tls[0].hosts]).toEqual([hosts, hosts]);
    expect(berth.output).toContain('https://berth.example.com/mcp');
  });

  test("outside the workspaces' namespace, the server's account has only what every account has", async () => {
    for (const namespace of ['berth', 'kube-system']) {
      const list = ['auth', 'can-i', '--list', `--namespace=${namespace}`];
      expect(await asServer.run(...list)).toBe(await admin.run(...list, '--as=system:serviceaccount:default:any'));
    }
  });

  test.each([
    ['get', 'secrets'],
    ['delete', 'networkpolicy', 'fence'],
    ['label', 'namespace', 'berth-workspaces', 'pod-security.kubernetes.io/enforce-'],
    ['create', 'token', 'workspace'],
    ['create', 'rolebinding', 'more', '--clusterrole=admin', '--serviceaccount=berth:berth'],
  ])('inside it, the account may not %s %s', async (...args) => {
    await expect(asServer.run(...args, IN_WORKSPACES)).rejects.toThrow('forbidden');
  });

  test('while no pod runs, a workspace is shown as stopped', async () => {
    const shown = await berth.api('GET', '/api/workspaces/:workspace/processes', { workspace: 'default' });
    expect(shown).toMatchObject({ isStopped: true });
  });

  test('a full cluster and a volume that does not bind are each named', async () => {
    const [full, unbound] = await Promise.all([refusal(), refusal('tiny')]);
    expect(full).toMatch(/The cluster is full: .*Insufficient memory.*add a node/);
    expect(unbound).toMatch(/volume does not bind: .*didn't find available persistent volumes.*storageClass/);
    await release.confirmEnd('berth.workspace=tiny');
  });

  test('a workspace that waited gets its pod once there is room, as the values and its settings describe it', async () => {
    await release.addVolumes(4);
    await release.giveNode('8Gi');
    const { spec } = await release.scheduledPod(DEFAULT);
    expect(spec).toMatchObject({
      runtimeClassName: 'gvisor',
      nodeSelector: { pool: 'workspaces' },
      imagePullSecrets: [{ name: 'registry' }],
      containers: [
        {
          image: 'localhost/sandbox:1',
          resources: { requests: { cpu: '100m', memory: '512Mi' }, limits: { cpu: '2', memory: '4Gi' } },
        },
      ],
    });
    const kinds = spec.volumes.flatMap(({ name, ...source }: any) => Object.keys(source));
    expect(new Set(kinds)).toEqual(new Set(['persistentVolumeClaim', 'emptyDir']));
  });

  test.each<[string, (spec: any) => unknown]>([
    ['hostPath', (spec) => spec.volumes.push({ name: 'host', hostPath: { path: '/' } })],
    ['hostNetwork', (spec) => Object.assign(spec, { hostNetwork: true })],
    ['privileged', (spec) => Object.assign(spec.containers[0], { securityContext: { privileged: true } })],
    ['runAsUser=0', (spec) => Object.assign(spec.securityContext, { runAsUser: 0 })],
  ])("the account is refused a workspace's pod with %s", async (word, change) => {
    const { spec } = await release.scheduledPod(DEFAULT);
    const pod = { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'changed' }, spec };
    change(spec);
    await expect(asServer.create([pod], IN_WORKSPACES)).rejects.toThrow(new RegExp(`PodSecurity "restricted.*${word}`));
  });

  test('an image that cannot be pulled is named, with the reason', async () => {
    const waiting = { reason: 'ErrImagePull', message: 'manifest unknown' };
    expect(
      await refusalAfter({ containerStatuses: [{ name: 'main', image: 'localhost/sandbox:1', state: { waiting } }] }),
    ).toContain('The image localhost/sandbox:1 cannot be pulled: manifest unknown.');
  });

  test('a pod whose set-up finds no fence is removed', async () => {
    const terminated = { exitCode: 42, message: 'a connection went through' };
    const text = await refusalAfter({
      phase: 'Failed',
      initContainerStatuses: [{ name: 'set-up', state: { terminated } }],
    });
    expect(text).toMatch(/not fenced on node only.*a connection went through.*enforces NetworkPolicy/);
    expect(await admin.run('get', 'pods', `--selector=${DEFAULT}`, IN_WORKSPACES)).toBe('');
  });

  test('an eviction is named, with the reason', async () => {
    const status = { phase: 'Failed', reason: 'Evicted', message: 'The node was low on resource: memory. ' };
    expect(await refusalAfter(status)).toContain('evicted from node only: The node was low on resource: memory.');
  });

  test('a lost node is named, and a rebuild sets the claim aside and frees the pod', async () => {
    const text = await refusalAfter({ ...RUNNING, conditions: [{ type: 'Ready', status: 'False' }] });
    expect(text).toMatch(/node, only, does not answer.*berth checkpoint rebuild/);
    expect((await berth.cli('checkpoint', 'rebuild')).stdout).toContain(
      'default had no checkpoint, so it starts empty',
    );
    const { items } = await admin.get('pods,pvc', `--selector=${DEFAULT}`, IN_WORKSPACES);
    expect(items.map(({ metadata }: any) => metadata.labels['berth.use'])).toEqual(['replaced']);
  });

  test('a quota that is used up is named', async () => {
    await release.upgrade({ quota: { pods: 1 } });
    const used = async () => (await admin.get('quota', 'workspaces', IN_WORKSPACES)).status.used;
    await expect.poll(used, { interval: 500 }).toEqual({ pods: '1' });
    expect(await refusal()).toMatch(/quota is used up: .*limited: pods=1/);
  });

  test('with no witness nothing starts, and the doctor says so, as it does of a missing right and a lax namespace', async () => {
    const findings = async () => {
      const { findings } = JSON.parse((await berth.cli('doctor', '--json')).stdout);
      return Object.fromEntries(findings.map(({ name, status, detail }: any) => [name, `${status}: ${detail}`]));
    };
    await admin.run('delete', 'deploy,replicaset,quota', '--all', '--wait=false', IN_WORKSPACES);
    await release.confirmEnd('berth.role=witness');
    expect(await refusal()).toContain('cannot check that the network is fenced, and starts nothing');
    expect(await findings()).toMatchObject({
      cluster: expect.stringMatching(/^ok/),
      admission: expect.stringMatching(/^ok/),
      fence: expect.stringMatching(/^failed: No witness/),
    });

    await admin.run(
      'label',
      'namespace',
      'berth-workspaces',
      '--overwrite',
      'pod-security.kubernetes.io/enforce=baseline',
    );
    await admin.run(
      'patch',
      'role',
      'server',
      IN_WORKSPACES,
      '--type=json',
      '--patch=[{"op":"remove","path":"/rules/1"}]',
    );
    expect(await findings()).toMatchObject({
      cluster: expect.stringMatching(/^failed: .*get pods\/exec, create pods\/exec/),
      admission: expect.stringMatching(/^failed: .*admits a pod that runs as root/),
    });
  });

  test('uninstalling leaves every volume claim, and the fence', async () => {
    await admin.helm(['uninstall', 'berth', IN_SERVERS]);
    const { items } = await admin.get('pvc,networkpolicy', '--all-namespaces');
    const left = items
      .filter(({ metadata }: any) => !metadata.deletionTimestamp)
      .map(({ metadata }: any) => metadata.generateName ?? metadata.name);
    expect(new Set(left)).toEqual(new Set(['berth', 'named-default-', 'named-tiny-', 'fence']));
    expect((await admin.get('namespace', 'berth-workspaces')).status.phase).toBe('Active');
  });

  test('while the API server is away, the server starts, is healthy and says why a call fails', async () => {
    await release.plane.stopApiServer();
    await berth.restart();
    expect((await fetch(`${berth.url}/health`)).ok).toBe(true);
    expect(await refusal()).toMatch(/API server does not answer.*Its processes go on/);
  });
});
