import type { Omission } from '../../../sandbox-image/protocol/history/tree.ts';
import { counted } from '../../lib/wording.ts';
import type { ChangedFile, Checkpoint, Holder, Omissions, Restored } from './model.ts';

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

export function describeCreated({ id, files, leftOut }: Checkpoint & { leftOut: Omissions }): string {
  return [`Checkpoint ${id} holds ${counted(files, 'file')}.`, ...describeOmissions(leftOut)].join('\n');
}

export function labelOf({ label, beforeMassDeletion }: Pick<Checkpoint, 'label' | 'beforeMassDeletion'>): string {
  return `${oneLine(label)}${beforeMassDeletion ? ' [last before a mass deletion]' : ''}`.trim();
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

/** `stopOption` is the reader's own name for ending the processes. */
export function describeRestored(restored: Restored, stopOption: string): string {
  const { id, undoId, written, removed, problemCount, problems, heldBy, note, leftOut } = restored;
  const outcome =
    problemCount === 0
      ? `Restored ${id}: ${counted(written, 'file')} written, ${removed} removed.`
      : `Restored ${id} except for ${counted(problemCount, 'path')}:`;
  const lines = problems.map((problem) => `- ${oneLine(problem)}`);
  const warning = `These still run with the old files, and may lose data or undo the restore. Restore again with ${stopOption}:`;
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
    `Restoring ${undoId} undoes this.`,
    ...describeOmissions(leftOut),
    ...(note ? [note] : []),
  ].join('\n');
}
