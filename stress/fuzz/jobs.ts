import assert from 'node:assert/strict';
import fc from 'fast-check';
import { localTime, nextTime, readSchedule } from '../../server/features/jobs/schedule.ts';
import { readTrigger } from '../../server/features/jobs/trigger-body.ts';
import { DAY_MS } from '../../server/lib/time.ts';
import { law, type Parser, soupOf, unlessRefused } from './parser.ts';

const FIELD_TOKENS = ['*', '0', '1', '7', '29', '31', '60', '-', '/', ',', '?', 'L', 'W', '#', '+', 'mon', 'feb'];
const ZONES = ['UTC', 'Europe/Berlin', 'America/New_York', 'America/Santiago', 'Australia/Lord_Howe', 'Africa/Cairo'];

const field = fc.oneof(fc.constant('*'), soupOf(FIELD_TOKENS, 3));
const dailyJob = fc.record({
  minute: fc.nat(59),
  hour: fc.nat(22),
  timezone: fc.constantFrom(...ZONES),
  from: fc.integer({ min: Date.UTC(2027, 0), max: Date.UTC(2030, 0) }),
});

export const schedules: Parser = {
  tokens: [...FIELD_TOKENS, ' ', ' * ', '\t', '@daily', ':', '2030-01-01T'],
  longest: 4095,
  parse: (typed) => [unlessRefused(() => readSchedule(typed)), readSchedule('@daily', typed)],
  laws: {
    'an accepted schedule comes due on a later whole minute': law(
      fc.tuple(field, field, field, field, field),
      (fields) => {
        const schedule = unlessRefused(() => readSchedule(fields.join(' '), 'Europe/Berlin'));
        const now = Date.now();
        const next = schedule && (nextTime(schedule, now) as number);
        if (next !== undefined) assert.deepEqual([next > now, next % 60_000], [true, 0]);
      },
    ),
    'a daily job comes due on each day once': law(dailyJob, ({ minute, hour, timezone, from }) => {
      const schedule = { cron: `${minute} ${hour} * * *`, timezone };
      const first = nextTime(schedule, from) as number;
      const dayOf = (at: number): number => Date.parse(localTime(at, timezone).slice(0, 10));
      assert.equal(dayOf(nextTime(schedule, first) as number) - dayOf(first), DAY_MS);
    }),
  },
};

const BODY_TOKENS = [
  '{',
  '}',
  '[',
  ']',
  ',',
  '"data":',
  '"source":',
  '"object":"page"',
  '"id":',
  '"',
  '\\ud800',
  '1',
  'null',
];

export const triggerBodies: Parser = {
  tokens: [...BODY_TOKENS, '\ufeff', `"${'a'.repeat(32)}"`],
  longest: 256 * 1024,
  parse: (body) => readTrigger(Buffer.from(body)),
  laws: {
    'a page is found however its id is spelled, and whatever is beside it': law(
      fc.tuple(fc.uuid(), fc.jsonValue(), fc.constantFrom('', '\ufeff')),
      ([id, source, mark]) => {
        const body = JSON.stringify({ source, data: { object: 'page', id: id.replaceAll('-', '').toUpperCase() } });
        assert.equal(readTrigger(Buffer.from(mark + body)).fromPageId, id);
      },
    ),
    'only an id is taken for a page': law(soupOf(['a'.repeat(32), '/', '..', '?', '\n', '-'], 4), (id) => {
      const { fromPageId } = readTrigger(Buffer.from(JSON.stringify({ data: { object: 'page', id } })));
      if (fromPageId) assert.match(fromPageId, /^[\da-f-]{36}$/);
    }),
  },
};
