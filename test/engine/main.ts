// `npm run test:engine`: the suite in this folder, on the engine at DOCKER_HOST or else on one in a QEMU guest.
// `--rootless` makes the guest's engine rootless, and `--hold` keeps it up in place of a run. The rest goes to Vitest.
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { makeEngineDisk } from './guest/engine-disk.ts';
import { bootGuest } from './guest/guest.ts';
import { engineAnswers, show, succeeds } from './programs.ts';
import { buildImages, builtImages, STAND_INS } from './stand-ins/images.ts';

const GUEST_NEEDS = ['docker', 'qemu-system-x86_64', 'mmdebstrap', 'mke2fs', 'buildah', 'micromamba', 'caddy'];

const args = process.argv.slice(2);
const vitestArgs = args.filter((arg) => arg !== '--rootless');
const rootless = args.includes('--rootless');
const checkout = join(import.meta.dirname, '../..');
const VITEST = ['npx', 'vitest', 'run', 'test/engine', 'test/runtimes/docker'];
const OPTIONS = ['--expect.poll.timeout=300000', '--reporter=verbose', '--reporter=./test/support/reporter.ts'];
const runSuite = (env = {}) =>
  show([...VITEST, ...OPTIONS, ...vitestArgs], { cwd: checkout, env: { ...process.env, ...env } });

async function step<Result>(name: string, work: () => Promise<Result>) {
  const started = Date.now();
  console.log(`${name}...`);
  const result = await work();
  console.log(`${name}: ${Math.round((Date.now() - started) / 1000)} s`);
  return result;
}

function refuse(message: string): never {
  console.error(message);
  process.exit(1);
}

async function runInGuest() {
  const missing = GUEST_NEEDS.filter((program) => !succeeds('sh', '-c', `command -v ${program}`));
  if (missing.length) refuse(`Set DOCKER_HOST, or install what a guest needs: ${missing.join(', ')}.`);
  if (process.getuid?.() !== 0) refuse('Set DOCKER_HOST, or run as root, which making a guest needs.');
  const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'berth/engine');
  mkdirSync(cache, { recursive: true });

  await step('Building the images', () => buildImages(cache, checkout));
  await step("Making the engine's disk", async () => makeEngineDisk(join(cache, 'guest'), await builtImages(cache)));
  const guest = await step('Booting the guest', () =>
    bootGuest(join(cache, 'guest'), rootless ? 'rootless' : 'rootful'),
  );
  const interrupted = Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]).then(() => 130);
  async function use() {
    const env = {
      ...STAND_INS,
      DOCKER_HOST: guest.dockerHost,
      GUEST_PORT: String(guest.publishedPort),
      ...(rootless && { DOCKER_SOCKET: '/run/user/4321/docker.sock' }),
    };
    if (!args.includes('--hold')) return step('Running the suite', () => runSuite(env));
    console.log(
      `export ${Object.entries(env)
        .map(([name, value]) => `${name}=${value}`)
        .join(' ')}`,
    );
    return interrupted;
  }
  try {
    return await Promise.race([use(), interrupted]);
  } finally {
    await guest.stop();
  }
}

if (process.env.DOCKER_HOST && !engineAnswers()) refuse(`No engine answers at ${process.env.DOCKER_HOST}.`);
process.exit(process.env.DOCKER_HOST ? await runSuite() : await runInGuest());
