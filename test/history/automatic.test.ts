import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { type Dated, outdated } from '../../server/features/history/store/retention.ts';
import { ownBerth } from '../support/berth.ts';
import { checkpoint, checkpoints, MARK, scanners, storedBytes, treeOf, writeMany } from './support.ts';

const write = (path: string, content: string) => ['write_text_file', { path, content }] as const;

test('a burst has a checkpoint before it and after it, and reading takes none', async () => {
  const berth = await ownBerth({ env: { BERTH_HISTORY_BURST_SECONDS: '600' } }).open();
  berth.write({ note: 'by a person\n' });
  await berth.call('read_text_file', { path: 'note' });
  expect(await checkpoints(berth)).toEqual([]);

  await Promise.all([berth.call(...write('note', 'by an agent\n')), berth.call(...write('other', 'x'))]);
  await berth.sh('echo last > command');
  await expect
    .poll(async () => (await checkpoints(berth))[0])
    .toMatchObject({ label: expect.stringMatching(/^After/), files: 3 });
  const before = (await checkpoints(berth)).filter(({ label }) => label.startsWith('Before'));
  expect(before).toMatchObject([
    { label: expect.stringMatching(/^Before write_text_file (note|other)$/), kind: 'automatic', files: 1 },
  ]);
  expect((await berth.call('show_changes')).data).toMatchObject({ since: before[0].id, total: 3 });

  await berth.call(...write('fresh', 'written a moment before'));
  await berth.sh('rm -rf ./*');
  const [saved] = (await checkpoints(berth)).filter(({ files }) => files === 4);
  await berth.call('restore_checkpoint', { id: saved.id });
  expect(berth.read('fresh')).toBe('written a moment before');
});

test('what a person did between two bursts is saved before the second', async () => {
  const berth = await ownBerth({ env: { BERTH_HISTORY_BURST_SECONDS: '0.2' } }).open();
  await berth.call(...write('note', 'agent'));
  await expect.poll(async () => (await checkpoints(berth))[0].label).toBe('After write_text_file note');
  berth.write({ note: 'person' });
  await berth.call(...write('note', 'agent again'));
  await berth.call('restore_checkpoint', { id: (await berth.call('show_changes')).data.since });
  expect(berth.read('note')).toBe('person');
});

test("the scanner's memory is given back when a burst ends", async () => {
  const berth = await ownBerth({ env: { BERTH_HISTORY_BURST_SECONDS: '0.2' } }).open();
  berth.write({ note: 'person', [MARK]: berth.dir });
  await checkpoint(berth);
  const [first] = scanners(berth);
  await berth.call(...write('note', 'agent'));
  await expect.poll(async () => (await checkpoints(berth))[0].label).toBe('After write_text_file note');
  await checkpoint(berth);
  expect(first).toBeDefined();
  expect(scanners(berth).filter((pid) => pid !== first)).toHaveLength(1);
});

test('old automatic checkpoints go, but not manual ones or the last before a mass deletion', async () => {
  const berth = await ownBerth({ env: { BERTH_HISTORY_BURST_SECONDS: '0.1', BERTH_HISTORY_KEEP: '1' } }).open();
  const settle = async (command: string) => {
    const [latest] = await checkpoints(berth);
    await berth.sh(command);
    await expect
      .poll(async () => (await checkpoints(berth))[0])
      .toSatisfy((it: any) => it.id !== latest?.id && /^After/.test(it.label));
  };
  const manual = await checkpoint(berth);
  for (const step of [1, 2]) await settle(`echo ${step} > counter`);
  writeMany(`${berth.files}/work`, 60);
  await settle('echo 3 > counter');
  const whole = treeOf(berth.files);
  await settle('find work -type f | xargs rm');
  for (let step = 4; step < 12; step++) await settle(`echo ${step} > counter`);

  const left = await checkpoints(berth);
  expect(left.length).toBeLessThanOrEqual(7);
  expect(left.at(-1).id).toBe(manual);
  expect((await berth.call('list_checkpoints')).text).toContain('[last before a mass deletion]');
  await berth.call('restore_checkpoint', { id: left.find((each) => each.beforeMassDeletion).id });
  expect(treeOf(berth.files)).toEqual(whole);
});

test('retention thins out by the hour, then by the day', () => {
  const now = Date.UTC(2030, 0, 1);
  const everyTenMinutes = Array.from({ length: 6 * 24 * 40 }, (_, index): Dated => {
    const createdAt = now - 40 * 86_400_000 + index * 600_000;
    return { id: `${index}`, kind: 'automatic', createdAt, target: null, startsBurst: 0, beforeMassDeletion: 0 };
  });
  everyTenMinutes[1]!.beforeMassDeletion = 1;
  Object.assign(everyTenMinutes[3000]!, { kind: 'undo', target: '2' });
  const dropped = new Set(outdated(everyTenMinutes, 5, now));
  const kept = everyTenMinutes.filter((each) => !dropped.has(each));
  const agedBetween = (from: number, to: number) =>
    kept.filter(({ createdAt }) => now - createdAt > from * 3_600_000 && now - createdAt <= to * 3_600_000);
  expect(agedBetween(0, 1)).toHaveLength(6);
  expect(agedBetween(1, 47)).toHaveLength(46);
  expect(agedBetween(3 * 24, 13 * 24)).toHaveLength(10);
  expect(agedBetween(30 * 24, 99 * 24).map(({ id }) => id)).toEqual(['1', '2']);
  expect(kept.map(({ id }) => id)).toContain('3000');
});

test('a checkpoint that cannot be taken is reported, the call runs, and history recovers', async () => {
  const berth = await ownBerth({ env: { BERTH_HISTORY_MB: '2', BERTH_HISTORY_BURST_SECONDS: '600' } }).open();
  berth.write({ note: 'kept' });
  const id = await checkpoint(berth);
  berth.write({ huge: randomBytes(4 * 2 ** 20) });
  const { text, data } = await berth.call(...write('note', 'changed'));
  expect(text).toMatch(/An automatic checkpoint failed.*limit of 2 MB/);
  expect(data.notices).toHaveLength(1);
  expect((await berth.call('workspace_info')).data.checkpointProblem).toMatch(/BERTH_HISTORY_MB/);
  expect(
    (await berth.api('GET', '/api/workspaces/:workspace/checkpoints', { workspace: 'default' })).problem.message,
  ).toMatch(/limit/);
  expect(berth.auditEntries().find(({ event }) => event === 'checkpoint.failed')).toMatchObject({
    outcome: 'E_NO_SPACE',
  });
  expect(berth.read('note')).toBe('changed');

  await berth.sh('rm huge');
  await berth.call('restore_checkpoint', { id });
  expect(berth.read('note')).toBe('kept');
  expect((await berth.call('workspace_info')).data.checkpointProblem).toBeUndefined();
  expect(await storedBytes(berth)).toBeLessThan(0.8 * 2 * 2 ** 20);
});

test('an empty workspace can be restored to, and one that stopped is saved by its next changing call', async () => {
  const berth = await ownBerth({ env: { BERTH_HISTORY_BURST_SECONDS: '0.2' } }).open();
  await berth.call(...write('note', 'first'));
  await berth.api('POST', '/api/workspaces/:workspace/stop', { workspace: 'default' });
  const empty = (await checkpoints(berth)).at(-1);
  expect(empty).toMatchObject({ label: 'Before write_text_file note', files: 0 });
  await berth.call(...write('note', 'second'));
  const first = (await checkpoints(berth)).findLast(({ files }) => files === 1);
  await berth.call('restore_checkpoint', { id: first.id });
  expect(berth.read('note')).toBe('first');
  await berth.call('restore_checkpoint', { id: empty.id });
  expect(Object.keys(treeOf(berth.files))).toEqual(['']);
});
