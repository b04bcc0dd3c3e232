import type { Command } from 'commander';
import { callApi } from '../../kernel/cli/control.ts';
import { JSON_OPTION, type OutputOptions, print, table } from '../../lib/cli/output.ts';
import type { Changes, Checkpoint, Omissions, Restored } from './model.ts';
import { describeCreated, describeFile, describeOmissions, describeRestored, labelOf } from './wording.ts';

interface Options extends OutputOptions {
  workspace: string;
}

function address({ workspace }: Options, ...steps: string[]): string {
  return `/api/workspaces/${[workspace, ...steps].map(encodeURIComponent).join('/')}`;
}

async function list(options: Options & { limit: string }): Promise<void> {
  const reply = await callApi<{ checkpoints: Checkpoint[]; total: number; problem?: { message: string } }>(
    'GET',
    `${address(options, 'checkpoints')}?limit=${encodeURIComponent(options.limit)}`,
  );
  const { checkpoints, total, problem } = reply;
  const rows = checkpoints.map((each) => [
    each.id,
    each.createdAt.slice(0, 19),
    each.kind,
    each.author,
    each.files,
    each.changed,
    labelOf(each),
  ]);
  const lines = [table(['ID', 'TIME (UTC)', 'KIND', 'WHO', 'FILES', 'CHANGED', 'LABEL'], rows)];
  if (total > rows.length) lines.push(`${total - rows.length} older ones; --limit shows more.`);
  if (problem) lines.push(`The last automatic checkpoint failed: ${problem.message}`);
  print(options, reply, lines.join('\n'));
}

async function create(label: string | undefined, options: Options): Promise<void> {
  const created = await callApi<Checkpoint & { leftOut: Omissions }>('POST', address(options, 'checkpoints'), {
    label,
  });
  print(options, created, describeCreated(created));
}

async function changes(
  from: string | undefined,
  to: string | undefined,
  options: Options & { path?: string; diff: boolean },
): Promise<void> {
  const given = Object.entries({ from, to, path: options.path, diff: String(options.diff), limit: '5000' });
  const query = new URLSearchParams(given.filter((pair): pair is [string, string] => pair[1] !== undefined));
  const reply = await callApi<Changes>('GET', `${address(options, 'changes')}?${query}`);
  const lines = [
    `${reply.total} changed since ${reply.from.id} ${labelOf(reply.from)}`.trim(),
    ...reply.files.map(describeFile),
    ...describeOmissions(reply.leftOut),
  ];
  if (reply.diff) lines.push('', reply.diff.replaceAll('\r\n', '\n').replace(/\n$/, ''));
  if (reply.diffTruncated || reply.total > reply.files.length) lines.push('Cut short; --path shows the rest.');
  print(options, reply, lines.join('\n'));
}

async function restore(id: string, paths: string[], options: Options): Promise<void> {
  const body = paths.length > 0 ? { paths } : {};
  const restored = await callApi<Restored>('POST', address(options, 'checkpoints', id, 'restore'), body);
  print(options, restored, describeRestored(restored));
  if (restored.problemCount > 0) process.exitCode = 1;
}

async function remove(id: string, options: Options): Promise<void> {
  print(options, await callApi('DELETE', address(options, 'checkpoints', id)), `Deleted ${id}.`);
}

export function historyCommands(program: Command): void {
  const group = program.command('checkpoint').description("review and restore a workspace's history");
  const command = (usage: string, description: string, isDefault = false): Command =>
    group
      .command(usage, { isDefault })
      .description(description)
      .option('-w, --workspace <name>', 'the workspace', 'default')
      .option(...JSON_OPTION);
  command('list', 'list checkpoints, newest first', true).option('-n, --limit <count>', 'how many', '50').action(list);
  command('create [label]', 'take a checkpoint').action(create);
  command('changes [from] [to]', 'show what changed since a checkpoint, or between two')
    .option('--path <path>', 'only this file or folder')
    .option('--no-diff', 'only list the files')
    .action(changes);
  command('restore <id> [paths...]', 'restore a checkpoint, or some paths of it').action(restore);
  command('delete <id>', 'delete a checkpoint for good').action(remove);
}
