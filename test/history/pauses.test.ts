import { setTimeout } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { useBerth } from '../support/berth.ts';
import { checkpoints } from './support.ts';

const berth = useBerth({ env: { BERTH_HISTORY_BURST_SECONDS: '600' } });
/** The least time that counts as a pause. */
const PAUSE_MS = 1000;

async function expectRecoverable(content: string) {
  const saved: string[] = [];
  for (const { id } of (await checkpoints(berth)).slice(0, 3)) {
    await berth.call('restore_checkpoint', { id });
    saved.push(await berth.sh('cat notes.md || true'));
    if (saved.includes(content)) break;
  }
  expect(saved).toContain(content);
}

test.each([
  ['write_text_file', { path: 'notes.md', content: 'overwritten' }],
  ['run_terminal_command', { command: 'unlink notes.md' }],
])("a person's edit during a pause is saved before %s", async (name, input) => {
  await berth.call('write_text_file', { path: 'notes.md', content: `agent, before ${name}` });
  await expect.poll(async () => (await checkpoints(berth))[0].label).toBe('After write_text_file notes.md');
  berth.write({ 'notes.md': `person, before ${name}` });
  await setTimeout(PAUSE_MS);
  await berth.attempt(name, input);
  await expectRecoverable(`person, before ${name}`);
});

test("a person's edit during a long command is saved, though the next call follows at once", async () => {
  const long = berth.sh('touch begun; until [ -e edited ]; do sleep 0.05; done; sleep 1');
  await expect.poll(() => berth.read('begun')).toBe('');
  berth.write({ 'notes.md': 'person, meanwhile', edited: '' });
  await long;
  await berth.call('write_text_file', { path: 'notes.md', content: 'overwritten' });
  await expectRecoverable('person, meanwhile');
});

test('calls in quick succession wait for no checkpoint', async () => {
  const sentAt: number[] = [];
  const answeredAt: number[] = [];
  for (let index = 0; index < 30; index++) {
    sentAt.push(performance.now());
    await berth.call('write_text_file', { path: `quick/${index}`, content: '' });
    answeredAt.push(performance.now());
  }
  // A loaded machine can put a real pause between two calls, so only those that surely had none are judged.
  const quick = [...answeredAt.keys()].filter(
    (index) => index > 0 && answeredAt[index]! - sentAt[index - 1]! < PAUSE_MS,
  );
  const labels = (await checkpoints(berth)).map(({ label }) => label);
  expect(quick).not.toEqual([]);
  expect(quick.filter((index) => labels.includes(`Before write_text_file quick/${index}`))).toEqual([]);
});
