import assert from 'node:assert/strict';
import { until } from '../support/processes.ts';
import { sshLaptop } from '../support/ssh.ts';
import type { ActorFactory } from './actor.ts';

const REPEATS = 20_000;
const OWN_FAILURE = 255;

/** A copy that ssh reported as done is whole, one that was cut says so, and no SSH server outlives its connection. */
export const sshCopies: ActorFactory = async ({ target, client, random }) => {
  const laptop = await sshLaptop(target);
  let acknowledged: string | undefined;
  async function copy(): Promise<void> {
    const word = random.word();
    const sending = laptop.start('ssh', 'default.berth', `cat > ~/copy-${word}`);
    const { exitCode, stderr } = await sending.finish(word.repeat(REPEATS));
    if (exitCode === OWN_FAILURE) throw new Error(stderr);
    assert.equal(exitCode, 0, stderr);
    acknowledged = word;
  }
  async function checkLatest(): Promise<void> {
    if (!acknowledged) return;
    const size = await client.sh(`wc -c < ~/copy-${acknowledged}`);
    assert.equal(Number(size), acknowledged.length * REPEATS);
  }
  return {
    act: copy,
    async verify(): Promise<void> {
      await checkLatest();
      await copy();
      await checkLatest();
      await until('the SSH servers to end', async () => (await client.sh('pgrep -c sshd || true')) === '0\n');
    },
  };
};
