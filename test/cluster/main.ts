// `npm run test:cluster`: the suite in this folder, on the cluster of KUBECONFIG or else on two nodes in QEMU guests.
// `--outside` runs the server on this machine, and `--hold` keeps the guests up in place of a run. The rest goes to Vitest.
import { once } from 'node:events';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { show, succeeds } from '../engine/programs.ts';
import { CONTROL_PLANE_PROGRAMS } from '../kubernetes/control-plane.ts';
import { PROJECT } from '../support/paths.ts';
import { GuestCluster } from './guests/cluster.ts';

const GUESTS_NEED = [...CONTROL_PLANE_PROGRAMS, 'kubelet', 'qemu-system-x86_64', 'mmdebstrap', 'mke2fs'];
const VITEST = ['npx', 'vitest', 'run', 'test/cluster', '--reporter=verbose'];
const POLLING = ['--expect.poll.timeout=600000', '--expect.poll.interval=2000'];

const args = process.argv.slice(2).filter((arg) => arg !== '--outside');
if (process.argv.includes('--outside')) process.env.CLUSTER_SERVER_OUTSIDE = 'true';
const runSuite = (env = {}) =>
  show([...VITEST, ...POLLING, ...args], { cwd: PROJECT, env: { ...process.env, ...env } });

function refuse(message: string): never {
  console.error(message);
  process.exit(1);
}

async function runInGuests() {
  const missing = GUESTS_NEED.filter((program) => !succeeds('sh', '-c', `command -v ${program}`));
  if (missing.length) refuse(`Set KUBECONFIG, or install what the guests need: ${missing.join(', ')}.`);
  if (process.getuid?.() !== 0) refuse('Set KUBECONFIG, or run as root, which making a guest needs.');
  const cluster = new GuestCluster();
  const interrupted = Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]).then(() => 130);
  async function use() {
    console.log('Starting two nodes...');
    const env = await cluster.start(join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'berth/cluster'));
    console.log(['export', ...Object.entries(env).map(([name, value]) => `${name}=${value}`)].join(' '));
    return args.includes('--hold') ? interrupted : runSuite(env);
  }
  try {
    return await Promise.race([use(), interrupted]);
  } finally {
    await cluster.stop();
  }
}

const { KUBECONFIG, CLUSTER_SERVER_IMAGE, CLUSTER_SANDBOX_IMAGE } = process.env;
if (KUBECONFIG && !(CLUSTER_SERVER_IMAGE && CLUSTER_SANDBOX_IMAGE))
  refuse('With KUBECONFIG, set CLUSTER_SERVER_IMAGE and CLUSTER_SANDBOX_IMAGE to images that its nodes can pull.');
process.exit(KUBECONFIG ? await runSuite() : await runInGuests());
