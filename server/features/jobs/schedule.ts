import { Cron } from 'croner';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';

const LONGEST_CRON = 200;
const CRON_FORM = 'Give five fields (minute, hour, day, month, weekday), such as "30 6 * * 1-5", or @daily.';
/** The library would take anything with a colon for a date. */
const CRON_SHAPE = /^(@[a-z]+|[\w*?,/#+-]+( [\w*?,/#+-]+){4})$/i;

export interface Schedule {
  cron: string;
  timezone: string;
}

/** Throws unless it is a schedule that comes due. */
export function readSchedule(typedCron: string, typedZone = 'UTC'): Schedule {
  const cron = typedCron.trim().replace(/\s+/g, ' ').toLowerCase();
  const refusal = (problem: string): BerthError =>
    new BerthError('E_INVALID_ARGUMENT', `The schedule "${cron.slice(0, 60)}" ${problem}. ${CRON_FORM}`);
  if (cron.length > LONGEST_CRON) throw refusal(`is longer than ${LONGEST_CRON} characters`);
  if (!CRON_SHAPE.test(cron)) throw refusal('is no cron expression');
  const schedule = { cron, timezone: readZone(typedZone.trim()) };
  let next: number | null;
  try {
    next = nextTime(schedule, Date.now());
  } catch (error) {
    throw refusal(`cannot be read (${(error as Error).message.replace(/^Cron\w*: |\.$/g, '').slice(0, 200)})`);
  }
  if (next === null) throw refusal('never comes due');
  return schedule;
}

/** A time of day that a clock change skips comes right after the change, and one that it repeats comes once. */
export function nextTime({ cron, timezone }: Schedule, after: number): number | null {
  return new Cron(cron, { timezone }).nextRun(new Date(after))?.getTime() ?? null;
}

/** Such as `2027-03-14 06:30`. */
export function localTime(at: number, timeZone = 'UTC'): string {
  return new Date(at).toLocaleString('sv-SE', { timeZone, dateStyle: 'short', timeStyle: 'short' });
}

function readZone(typed: string): string {
  try {
    // Abbreviations are refused, because they are ambiguous: to the runtime, BST is Bangladesh.
    if (/^(utc|gmt|[a-z]+\/[\w/+-]+)$/i.test(typed)) {
      const { timeZone } = new Intl.DateTimeFormat('en', { timeZone: typed }).resolvedOptions();
      return timeZone.toLowerCase() === typed.toLowerCase() ? timeZone : typed;
    }
  } catch {
    // An unknown zone gets the refusal below.
  }
  throw new BerthError(
    'E_INVALID_ARGUMENT',
    `There is no time zone "${typed.slice(0, 60)}". Give an IANA name, such as Europe/Berlin or America/New_York.`,
  );
}
