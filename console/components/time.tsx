import { useForceUpdate, useInterval } from '@mantine/hooks';
import type { ReactNode } from 'react';

const RELATIVE = new Intl.RelativeTimeFormat('en', { numeric: 'always' });
const EXACT = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium' });
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium', hourCycle: 'h23' });

/** A workspace can send any text as a time. */
function formatted(format: Intl.DateTimeFormat, at: string): string {
  return Number.isNaN(Date.parse(at)) ? 'an unknown time' : format.format(new Date(at));
}

export const exactTime = (at: string): string => formatted(EXACT, at);
export const clockTime = (at: string): string => formatted(CLOCK, at);

function relative(at: string): string {
  const minutes = (Date.parse(at) - Date.now()) / 60_000;
  const distance = Math.abs(minutes);
  if (Number.isNaN(distance)) return exactTime(at);
  if (distance < 1) return minutes > 0.1 ? 'in under a minute' : 'just now';
  if (distance < 59.5) return RELATIVE.format(Math.round(minutes), 'minute');
  if (distance < 48 * 60) return RELATIVE.format(Math.round(minutes / 60), 'hour');
  return RELATIVE.format(Math.round(minutes / (24 * 60)), 'day');
}

/** Such as "3 minutes ago" or "in 2 days", kept up to date. */
export function Time({ at }: { at: string }): ReactNode {
  useInterval(useForceUpdate(), 20_000, { autoInvoke: true });
  return (
    <time dateTime={at} title={exactTime(at)}>
      {relative(at)}
    </time>
  );
}
