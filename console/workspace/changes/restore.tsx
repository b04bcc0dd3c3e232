import { Checkbox, Stack, Text } from '@mantine/core';
import { api } from '../../api/request.ts';
import type { Checkpoint, Restored } from '../../api/types.ts';
import { DialogForm, openDialog } from '../../components/dialogs.tsx';
import { count, visible } from '../../components/format.ts';
import { Block, Mono } from '../../components/text.tsx';
import { exactTime } from '../../components/time.tsx';

type RestoreRequest = { workspace: string; id: string; paths?: string[]; home?: boolean };

export function titleOf({ label, kind }: Checkpoint): string {
  return visible(label) || (kind === 'automatic' ? 'Automatic' : 'Unnamed');
}

function listed(holders: Restored['heldBy']): string {
  return holders
    .map(({ program, pid, paths }) => `${visible(program)} (pid ${pid}): ${paths.map(visible).join(', ')}`)
    .join('\n');
}

function restore(request: RestoreRequest, stop_processes: boolean): Promise<Restored> {
  return api('POST', '/api/workspaces/:workspace/checkpoints/:id/restore', { ...request, stop_processes });
}

function summary({ written, removed, restarted }: Restored): string {
  const services = restarted.length > 0 ? `, ${count(restarted.length, 'service')} restarted` : '';
  return `Restored: ${written} written, ${removed} removed${services}`;
}

/** Opens a dialog if the restore left something for the person to know or do. */
function report(request: RestoreRequest, { problemCount, problems, heldBy, note }: Restored): void {
  if (problemCount === 0 && heldBy.length === 0 && !note) return;
  const running = heldBy.filter(({ stopped }) => !stopped);
  const ended = heldBy.filter(({ stopped }) => stopped);
  const usualTitle = running.length > 0 ? 'Programs still use the old files' : 'Restored';
  openDialog(
    problemCount > 0 ? `${count(problemCount, 'path')} could not be restored` : usualTitle,
    <Stack>
      {problemCount > 0 && (
        <>
          <Text>Everything else was.</Text>
          <Block>{problems.join('\n')}</Block>
        </>
      )}
      {ended.length > 0 && (
        <>
          <Text>These programs were stopped first. Start them again when you need them.</Text>
          <Block>{listed(ended)}</Block>
        </>
      )}
      {note && <Text>{note}</Text>}
      {running.length > 0 && (
        <DialogForm
          danger
          submit="Stop them and restore again"
          act={() => restore(request, true)}
          done={summary}
          onSuccess={(restored) => report(request, restored)}
        >
          <Text>These had files open that were replaced. While they run, they may lose data or undo the restore.</Text>
          <Block>{listed(running)}</Block>
        </DialogForm>
      )}
    </Stack>,
    'lg',
  );
}

export function askToRestore(workspace: string, checkpoint: Checkpoint, path?: string): void {
  const request: RestoreRequest = { workspace, id: checkpoint.id, paths: path ? [path] : undefined };
  const when = `“${titleOf(checkpoint)}” of ${exactTime(checkpoint.createdAt)}`;
  openDialog(
    path ? 'Restore this file?' : 'Restore all files?',
    <DialogForm
      danger
      submit="Restore"
      act={(fields) => {
        request.home = fields.has('home');
        return restore(request, fields.has('stop'));
      }}
      done={summary}
      onSuccess={(restored) => report(request, restored)}
    >
      <Text>
        {path ? <Mono>{path}</Mono> : 'Every file'} goes back to how it was at {when}; what did not exist then is
        removed. A checkpoint is taken first, so you can undo this.
      </Text>
      {!path && (
        <Checkbox
          name="home"
          label="Restore the home folder too"
          disabled={!checkpoint.home}
          description={
            checkpoint.home
              ? 'Settings, logins and data in ~. Its changes are never shown here.'
              : 'This checkpoint does not cover it.'
          }
        />
      )}
      <Checkbox
        name="stop"
        label="First stop programs that have these files open"
        description="Such as a database. The command or terminal that started one ends with it. Services restart by themselves."
      />
    </DialogForm>,
  );
}
