import type { ProcessReading, ProcessState } from '../../../../sandbox-image/protocol/processes.ts';
import { counted } from '../../../lib/wording.ts';

const WAIT_NOTES = {
  met: '',
  ended: 'The process ended before what was waited for happened.',
  timeout: 'What was waited for has not happened yet; read_process_output can wait again.',
  pattern_too_slow: 'wait_for took too long to match and was given up. Use plain text, or no nested repetition.',
};

export function describeState(state: ProcessState): string {
  const { kept, status, wasStopped } = state;
  if (!kept) return describeRun(state);
  const isPaused = status === 'interrupted' || (status === 'exited' && wasStopped);
  return [
    isPaused ? 'waiting to start' : describeRun(state),
    kept.isFailing ? 'kept, and keeps crashing' : 'kept',
    kept.restarts > 0 && counted(kept.restarts, 'restart'),
    !isPaused && status !== 'running' && kept.startsAt && `starts again at ${kept.startsAt}`,
  ]
    .filter(Boolean)
    .join(', ');
}

function describeRun({ status, exitCode, signal, timedOut }: ProcessState): string {
  if (status === 'running') return timedOut ? 'timed out, being stopped' : 'running';
  if (status === 'interrupted') return 'interrupted: its workspace stopped, and it was not started again';
  const end = signal ? `ended by ${signal}` : `exit code ${exitCode}`;
  return timedOut ? `timed out, ${end}` : end;
}

/** The arguments that lead to a process. */
export function addressOf({ id, workspace }: { id: string; workspace?: string }): string {
  return workspace ? `workspace "${workspace}", id ${id}` : `id ${id}`;
}

export function describePorts(ports: number[]): string {
  return ports.length > 0 ? `, listening on ${ports.join(', ')}` : '';
}

/** Joins the parts that are there, each starting on its own line. */
export function lines(...parts: (string | false | undefined)[]): string {
  return parts
    .filter((part): part is string => Boolean(part))
    .map((part) => part.replace(/\n$/, ''))
    .join('\n');
}

export function renderReading(reading: ProcessReading): string {
  const { id, output, cursor, screen, screenCursor, remainingBytes, waitResult } = reading;
  return lines(
    screen === undefined
      ? output || '(no output)'
      : `[screen, caret at row ${screenCursor?.row}, column ${screenCursor?.column}]\n${screen}`,
    `[process ${id}: ${describeState(reading)}${describePorts(reading.ports)}; cursor ${cursor}]`,
    reading.killAt && `It is killed if it still runs at ${reading.killAt}.`,
    remainingBytes > 0 && `${remainingBytes} more bytes follow: read on from this cursor, or with none for the end.`,
    waitResult && WAIT_NOTES[waitResult],
  );
}
