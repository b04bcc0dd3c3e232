import { join } from 'node:path';
import { afterAll, describe, test } from 'vitest';
import { engineAnswers, output } from '../engine/programs.ts';
import { useBerth } from '../support/berth.ts';
import { PROJECT } from '../support/paths.ts';
import { runtimeContract } from './contract.ts';

const IMAGE = 'berth-test-sandbox';
const canRun = engineAnswers() && !process.env.GUEST_PORT;

if (canRun) await output(['docker', 'build', '--tag', IMAGE, join(PROJECT, 'sandbox-image')]);

describe('the docker runtime, with the server outside a container', () => {
  if (!canRun) return test('keeps the contract', ({ skip }) => skip('needs an engine on this machine, at DOCKER_HOST'));
  const berth = useBerth({
    env: { BERTH_RUNTIME: 'docker', BERTH_IMAGE: IMAGE, DOCKER_HOST: process.env.DOCKER_HOST },
  });
  // Without Compose there is no keeper.
  afterAll(async () => {
    await berth.stop();
    const containers = await output(['docker', 'ps', '--all', '--quiet', `--filter=volume=${berth.files}`]);
    if (containers) await output(['docker', 'rm', '--force', ...containers.split('\n')]);
  });
  runtimeContract({ agent: () => berth.agent, restartServer: (signal) => berth.restart(signal) });
});
