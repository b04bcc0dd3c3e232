import { Stack, Text } from '@mantine/core';
import { api } from '../../api/request.ts';
import type { Checkpoint, Restored } from '../../api/types.ts';
import { confirm, openDialog } from '../../components/dialogs.tsx';
import { count, visible } from '../../components/format.ts';
import { Block, Mono } from '../../components/text.tsx';
import { exactTime } from '../../components/time.tsx';

export function titleOf({ label, kind }: Checkpoint): string {
  return visible(label) || (kind === 'automatic' ? 'Automatic' : 'Unnamed');
}

function reportProblems({ problemCount, problems }: Restored): void {
  if (problemCount === 0) return;
  openDialog(
    `${count(problemCount, 'path')} could not be restored`,
    <Stack>
      <Text>Everything else was.</Text>
      <Block>{problems.join('\n')}</Block>
    </Stack>,
    'lg',
  );
}

export function askToRestore(workspace: string, checkpoint: Checkpoint, path?: string): void {
  const when = `“${titleOf(checkpoint)}” of ${exactTime(checkpoint.createdAt)}`;
  const consequence = (
    <>
      {path ? <Mono>{path}</Mono> : 'Every file'} goes back to how it was at {when}; what did not exist then is removed.
      A checkpoint is taken first, so you can undo this.
    </>
  );
  confirm(path ? 'Restore this file?' : 'Restore all files?', consequence, {
    submit: 'Restore',
    act: () =>
      api('POST', '/api/workspaces/:workspace/checkpoints/:id/restore', {
        workspace,
        id: checkpoint.id,
        paths: path ? [path] : undefined,
      }),
    done: ({ written, removed }) => `Restored: ${written} written, ${removed} removed`,
    onSuccess: reportProblems,
  });
}
