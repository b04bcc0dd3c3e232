import { describe } from 'vitest';
import { useBerth } from '../support/berth.ts';
import { findProgram, needs } from '../support/programs.ts';
import { runtimeContract } from './contract.ts';
import { sshContract } from './ssh.ts';

describe('the local runtime', () => {
  if (!findProgram('bwrap')) return needs('bwrap')('keeps the contract', () => {});
  const berth = useBerth();
  runtimeContract({ agent: () => berth.agent, restartServer: (signal) => berth.restart(signal) });
  if (!findProgram('/usr/sbin/sshd')) return needs('/usr/sbin/sshd')('serves SSH', () => {});
  sshContract({ url: () => berth.url, berth: async (...args) => (await berth.cli(...args)).stdout });
});
