import fc from 'fast-check';
import { expect, test } from 'vitest';
import { localTime, nextTime, readSchedule } from '../../server/features/jobs/schedule.ts';

function times(cron: string, timezone: string, from: string, count: number) {
  let at = Date.parse(from);
  return Array.from({ length: count }, () => {
    at = nextTime({ cron, timezone }, at)!;
    return at;
  });
}

test('a daily job runs once on the days on which the clocks change', () => {
  const changes = [
    ['America/New_York', '2027-03-14', '2027-11-07'],
    ['Europe/Berlin', '2027-03-28', '2027-10-31'],
    ['Australia/Lord_Howe', '2027-04-04', '2027-10-03'],
    ['America/Santiago', '2027-04-04', '2027-09-05'],
  ];
  for (const [zone, ...days] of changes) {
    for (const day of days) {
      for (const cron of ['0 0', '30 0', '0 1', '45 1', '0 2', '15 2', '0 3', '30 23']) {
        const from = new Date(Date.parse(day) - 3 * 86_400_000).toISOString();
        const dates = times(`${cron} * * *`, zone!, from, 6).map((at) => Date.parse(localTime(at, zone).slice(0, 10)));
        const steps = dates.slice(1).map((date, index) => (date - dates[index]!) / 86_400_000);
        expect(steps, `${cron} in ${zone} around ${day}`).toEqual([1, 1, 1, 1, 1]);
      }
    }
  }
});

test('a server that starts within the repeated hour does not run the job again', () => {
  const [next] = times('30 1 * * *', 'America/New_York', '2027-11-07T06:10:00Z', 1);
  expect(localTime(next!, 'America/New_York')).toBe('2027-11-08 01:30');
});

test('an hourly job keeps its pace through both changes', () => {
  for (const from of ['2027-03-14T04:10:00Z', '2027-11-07T03:10:00Z']) {
    const all = times('0 * * * *', 'America/New_York', from, 6);
    expect(all.slice(1).map((at, index) => at - all[index]!)).toEqual(Array(5).fill(3_600_000));
  }
});

test('a schedule is read as people type it', () => {
  expect(readSchedule(' 0\t9  * * MON-FRI\r\n', ' europe/berlin ')).toEqual({
    cron: '0 9 * * mon-fri',
    timezone: 'Europe/Berlin',
  });
  expect(readSchedule('@Daily', 'Asia/Kolkata')).toEqual({ cron: '@daily', timezone: 'Asia/Kolkata' });
});

test.each([
  ['every night', 'UTC', /no cron expression.*five fields/],
  ['* * * * * *', 'UTC', /no cron expression/],
  ['2030-01-01T00:00:00', 'UTC', /no cron expression/],
  ['61 * * * *', 'UTC', /cannot be read/],
  ['@reboot', 'UTC', /cannot be read/],
  ['0 0 30 2 *', 'UTC', /never comes due/],
  ['0 0 * * *', 'Europe/Atlantis', /no time zone.*IANA/],
  ['0 0 * * *', 'BST', /no time zone/],
])('%s in %s is refused', (cron, zone, message) => expect(() => readSchedule(cron, zone)).toThrow(message));

test('whatever is typed is refused, or comes due on a later whole minute', () => {
  const field = fc.stringMatching(/^(\*|\d{1,2}|\d-\d{1,2}|\*\/\d|\d,\d|l|\?|\d#\d|mon|feb|\dw)$/);
  const property = fc.property(fc.array(field, { minLength: 5, maxLength: 5 }), (fields) => {
    try {
      readSchedule(fields.join(' '), 'Europe/Berlin');
    } catch (error) {
      return void expect(error).toMatchObject({ code: 'E_INVALID_ARGUMENT' });
    }
    const now = Date.now();
    const next = nextTime({ cron: fields.join(' '), timezone: 'Europe/Berlin' }, now)!;
    expect([next > now, next % 60_000]).toEqual([true, 0]);
  });
  fc.assert(property, { seed: 20, numRuns: 200 });
});
