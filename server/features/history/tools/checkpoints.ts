import { z } from 'zod';
import { BerthError } from '../../../../sandbox-image/protocol/errors.ts';
import { ADDS, CHANGES, defineTools, READS, workspaceTool } from '../../../kernel/tools/tool.ts';
import { counted, noteLine, withNote } from '../../../lib/wording.ts';
import { authorOf } from '../automatic.ts';
import type { History } from '../history.ts';
import { inputs } from '../model.ts';
import { describeCreated, describeRestored, labelOf } from '../wording.ts';

const PAGE = 50;

export const createCheckpoint = defineTools((history: History) => {
  return workspaceTool({
    name: 'create_checkpoint',
    title: 'Create checkpoint',
    group: 'history',
    description:
      'Saves all files (ignored ones, .git and ~ too) outside the workspace. Skips dependencies and huge files unless whole.',
    annotations: ADDS,
    input: { label: inputs.label, whole: inputs.whole },
    run: ({ label = '', whole }, context) =>
      history.create(
        context.workspace,
        { kind: 'manual', label, author: authorOf(context) },
        { signal: context.signal, whole },
      ),
    render: describeCreated,
  });
});

export const listCheckpoints = defineTools((history: History) => {
  return workspaceTool({
    name: 'list_checkpoints',
    title: 'List checkpoints',
    group: 'history',
    description: 'Lists checkpoints, newest first. Automatic ones are taken around changing calls.',
    annotations: READS,
    input: { offset: z.int().min(0).optional() },
    async run({ offset = 0 }, { workspace }) {
      const { checkpoints: page, total } = await history.list(workspace, offset, PAGE);
      const checkpoints = page.map(
        ({ id, label, createdAt, kind, files, changed, beforeMassDeletion, home, whole }) => {
          return { id, label, createdAt, kind, files, changed, beforeMassDeletion, home, whole };
        },
      );
      const truncated = total > offset + PAGE;
      return withNote(
        { checkpoints, total, truncated },
        truncated ? `offset ${offset + PAGE} lists older ones.` : undefined,
      );
    },
    render({ checkpoints, total, note }) {
      if (total === 0) return 'No checkpoints yet. The first changing call takes one, and so does create_checkpoint.';
      const lines = checkpoints.map((each) => {
        const size = `${counted(each.files, 'file')}, ${each.changed} changed${each.home ? '' : ', no home folder'}`;
        return `${each.id} ${each.createdAt.slice(0, 19)}Z ${each.kind} (${size}) ${labelOf(each)}`.trim();
      });
      return [`${counted(total, 'checkpoint')}:`, ...lines].join('\n') + noteLine(note);
    },
  });
});

export const restoreCheckpoint = defineTools((history: History) => {
  return workspaceTool({
    name: 'restore_checkpoint',
    title: 'Restore checkpoint',
    group: 'history',
    description:
      'Puts all files, or just paths, back as in a checkpoint, removing newer ones. home adds ~, or just its ~/ paths. Restoring undoId undoes it. stop_processes first ends those holding the files, e.g. a database.',
    annotations: CHANGES,
    refersTo: ({ id }) => id,
    input: { id: inputs.checkpoint, paths: inputs.paths, home: inputs.home, stop_processes: inputs.stopProcesses },
    subjects: ({ paths = ['.'] }) => ({ paths }),
    async run({ id, paths, home, stop_processes: stopProcesses }, context) {
      const { workspace, caller, signal } = context;
      if (stopProcesses && caller.scope.groups?.includes('processes') === false)
        throw new BerthError(
          'E_DENIED',
          'stop_processes needs a token with the processes group. Restore without it, or ask a person to.',
        );
      return history.restore(workspace, {
        checkpoint: id,
        paths,
        home,
        stopProcesses,
        author: authorOf(context),
        signal,
      });
    },
    render: (restored) => describeRestored(restored, { stop: 'stop_processes', home: 'home: true' }),
  });
});
