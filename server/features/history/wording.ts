import type { Omission } from '../../../sandbox-image/protocol/history/tree.ts';
import { counted } from '../../lib/wording.ts';
import type { ChangedFile, Checkpoint, Created, Holder, Omissions, Restored } from './model.ts';

const REASONS: Record<Omission, string> = {
  cache: 'dependencies or cache',
  large: 'over the size limit',
  special: 'a socket, pipe or device',
  unreadable: 'unreadable',
  deep: 'nested too deep',
};

/** Keeps a name on one line, even if it holds a line break. */
function oneLine(text: string): string {
  return /\p{Cc}/u.test(text) ? JSON.stringify(text) : text;
}

export function describeOmissions({ count, first }: Omissions): string[] {
  if (count === 0) return [];
  const listed = first.map(({ path, reason }) => `${oneLine(path)} (${REASONS[reason]})`).join(', ');
  return [`Not covered: ${listed}${count > first.length ? ` and ${count - first.length} more` : ''}.`];
}

export function describeCreated({ id, files, whole, home, leftOut, note }: Created): string {
  const homeLine = whole
    ? 'It is whole: dependencies and all of the home folder are in it.'
    : 'It covers the home folder too, less caches.';
  return [
    `Checkpoint ${id} holds ${counted(files, 'file')}.`,
    ...describeOmissions(leftOut),
    home ? homeLine : note,
  ].join('\n');
}

/** What a fork of a checkpoint got. */
export function describeFilled({ whole, home }: Pick<Checkpoint, 'whole' | 'home'>, skipsSetup: boolean): string {
  const logins = 'known credential files such as ~/.ssh and ~/.npmrc';
  if (skipsSetup)
    return `The checkpoint is whole, so it has the dependencies and the home folder, less ${logins}, and needs no set-up.`;
  if (whole)
    return `It has the dependencies and the home folder, less ${logins}. System packages are in no checkpoint.`;
  const homePart = home ? `Of the home folder, it lacks caches and ${logins}.` : 'Nor was the home folder.';
  return `Dependency and cache folders (such as node_modules and .venv) and very large files were not copied. ${homePart}`;
}

/** For a `path` that one of the two states leaves out. */
export function describeUncompared(path: string): string {
  return `${oneLine(path.slice(0, 200))} was not compared, because checkpoints leave it out. Only a whole checkpoint covers dependencies and large files.`;
}

export function labelOf({
  label,
  whole,
  beforeMassDeletion,
}: Pick<Checkpoint, 'label' | 'whole' | 'beforeMassDeletion'>): string {
  return `${oneLine(label)}${whole ? ' [whole]' : ''}${beforeMassDeletion ? ' [last before a mass deletion]' : ''}`.trim();
}

export function describeFile({ path, status, before, after }: ChangedFile): string {
  const { type } = after ?? before ?? {};
  const remarks = [
    before && after && before.type !== after.type && after.type !== 'omitted' && `was: ${before.type}`,
    before?.type === after?.type && before?.mode !== after?.mode && `mode ${before?.mode} to ${after?.mode}`,
    type === 'omitted' && 'not covered',
  ].filter(Boolean);
  return `${status} ${oneLine(path)}${type === 'folder' ? '/' : ''}${remarks.length > 0 ? ` (${remarks.join(', ')})` : ''}`;
}

function describeHolders(heading: string, holders: Holder[]): string[] {
  const lines = holders.map(({ program, processId, pid, paths }) => {
    return `- ${oneLine(program)} (${processId ? `${processId}, ` : ''}pid ${pid}): ${paths.map(oneLine).join(', ')}`;
  });
  return lines.length > 0 ? [heading, ...lines] : [];
}

/** `options` are the reader's own names for them. */
export function describeRestored(restored: Restored, options: { stop: string; home: string }): string {
  const { id, undoId, written, removed, problemCount, problems, heldBy, restarted, home, note, leftOut } = restored;
  const outcome =
    problemCount === 0
      ? `Restored ${id}: ${counted(written, 'file')} written, ${removed} removed.`
      : `Restored ${id} except for ${counted(problemCount, 'path')}:`;
  const lines = problems.map((problem) => `- ${oneLine(problem)}`);
  const warning = `These still run with the old files, and may lose data or undo the restore. Restore again with ${options.stop}:`;
  return [
    outcome,
    ...lines,
    ...describeHolders(
      'Stopped first, and not started again:',
      heldBy.filter(({ stopped }) => stopped),
    ),
    ...describeHolders(
      warning,
      heldBy.filter(({ stopped }) => !stopped),
    ),
    ...(restarted.length > 0 ? [`Services stopped for it and started again: ${restarted.join(', ')}.`] : []),
    ...(home === 'differs' ? [`The home folder differs too, and was left alone. ${options.home} restores it.`] : []),
    ...(home === 'unknown' ? ['The home folder was neither compared nor restored.'] : []),
    `Restoring ${undoId}${home === 'restored' ? ` with ${options.home}` : ''} undoes this.`,
    ...describeOmissions(leftOut),
    ...(note ? [note] : []),
  ].join('\n');
}
