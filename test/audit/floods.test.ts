import fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { bounded } from '../../server/kernel/audit/bound.ts';
import { useBerth } from '../support/berth.ts';
import { addPerson, type Person } from '../support/people.ts';

const berth = useBerth({
  env: { BERTH_AUDIT_KEEP_MB: '1' },
  config: { policy: { preset: 'autonomous', rules: [{ tier: 'deny', command: 'deploy' }] } },
});
const LARGEST_ENTRY = 9 * 1024;
const LONG = 'x '.repeat(1000);
const HUGE = Object.fromEntries(Array.from({ length: 20 }, (_, index) => [`a${index}`, Array(20).fill(LONG)]));
const bytesOf = (value: unknown) => Buffer.byteLength(JSON.stringify(value));
let viewer: Person;
beforeAll(async () => {
  viewer = await addPerson(berth, 'vic', 'viewer');
});

test('an entry is bounded, says that it was cut, and keeps who did what', async () => {
  await viewer.agent.fail('write_text_file', HUGE);
  const entry = berth.auditEntries().at(-1);
  expect(entry).toMatchObject({ member: 'vic', tool: 'write_text_file', outcome: 'E_DENIED' });
  expect(bytesOf(entry)).toBeLessThan(LARGEST_ENTRY);
  expect(JSON.stringify(entry!.input)).toContain('more]');
});

test('any input is cut to 8 KB, and a smaller one is not touched', () => {
  const text = fc.tuple(fc.string({ unit: 'binary' }), fc.nat(1000)).map(([part, times]) => part.repeat(times));
  const inputs = fc.dictionary(fc.string(), fc.oneof(text, fc.array(text), fc.jsonValue()));
  fc.assert(
    fc.property(inputs, (input) => {
      expect(bytesOf(bounded(input))).toBeLessThanOrEqual(8192);
      expect(bounded(input) === input).toBe(bytesOf(input) <= 8192);
    }),
    { seed: 1, numRuns: 40 },
  );
});

test("a member's refusals of any kind evict nothing, are counted, and leave others' refusals logged", async () => {
  const ada = await addPerson(berth, 'ada');
  const ways = [
    () => viewer.agent.fail('write_text_file', { a: HUGE.a0 }),
    () => viewer.agent.fail('task_cancel', { id: LONG }),
    () => viewer.fetch('PATCH', '/api/tokens/none', { scope: { workspaces: HUGE.a0 } }).then((reply) => reply.text()),
    () => ada.agent.fail('run_terminal_command', { command: `deploy ${LONG}` }),
  ];
  for (let round = 0; round < 50; round++) await Promise.all(ways.map((refuse) => refuse()));
  await berth.fail('no_such_tool');
  await viewer.agent.call('list_files');
  await berth.stop();

  const entries = berth.auditEntries();
  expect(entries[0]!.seq).toBe(1);
  expect(bytesOf(entries)).toBeLessThan(120_000);
  expect(entries).toContainEqual(expect.objectContaining({ member: 'owner', tool: 'no_such_tool' }));
  expect(entries).toContainEqual(expect.objectContaining({ member: 'vic', tool: 'list_files', outcome: 'ok' }));
  const refusalsOf = (member: string) =>
    entries
      .filter((entry) => entry.member === member)
      .map(({ event, outcome, input }: any) => (event === 'log.omitted' ? input.count : Number(/^E_/.test(outcome))))
      .reduce((sum, count) => sum + count);
  expect([refusalsOf('vic'), refusalsOf('ada')]).toEqual([151, 50]);
  expect(await berth.cli('audit', 'verify')).toMatchObject({ exitCode: 0 });
});
