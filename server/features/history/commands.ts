import type { Command } from 'commander';
import type { Api } from '../../../client/api.ts';
import type { ApiContext, EndpointsOf } from '../../kernel/cli/context.ts';
import { JSON_OPTION, type OutputOptions, print, table } from '../../lib/cli/output.ts';
import type { historyEndpoints } from './endpoints.ts';
import {
  describeCreated,
  describeFile,
  describeOmissions,
  describeRestored,
  describeUncompared,
  labelOf,
} from './wording.ts';

type HistoryEndpoint = EndpointsOf<typeof historyEndpoints>;
type HistoryApi = Api<HistoryEndpoint>;

interface Options extends OutputOptions {
  workspace: string;
}

async function list(api: HistoryApi, options: Options & { limit: string }): Promise<void> {
  const { workspace, limit } = options;
  const reply = await api('GET', '/api/workspaces/:workspace/checkpoints', { workspace, limit });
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

async function create(
  api: HistoryApi,
  label: string | undefined,
  options: Options & { whole?: boolean },
): Promise<void> {
  const created = await api('POST', '/api/workspaces/:workspace/checkpoints', {
    workspace: options.workspace,
    label,
    whole: options.whole,
  });
  print(options, created, describeCreated(created));
}

async function changes(
  api: HistoryApi,
  from: string | undefined,
  to: string | undefined,
  options: Options & { path?: string; diff: boolean },
): Promise<void> {
  const { workspace, path, diff } = options;
  const reply = await api('GET', '/api/workspaces/:workspace/changes', {
    workspace,
    from,
    to,
    path,
    diff,
    limit: 5000,
  });
  const lines = [
    reply.isCompared
      ? `${reply.total} changed since ${reply.from.id} ${labelOf(reply.from)}`.trim()
      : describeUncompared(path ?? '.'),
    ...reply.files.map(describeFile),
    ...describeOmissions(reply.leftOut),
  ];
  if (reply.diff) lines.push('', reply.diff.replaceAll('\r\n', '\n').replace(/\n$/, ''));
  if (reply.diffTruncated || reply.total > reply.files.length) lines.push('Cut short; --path shows the rest.');
  print(options, reply, lines.join('\n'));
}

async function restore(
  api: HistoryApi,
  id: string,
  paths: string[],
  options: Options & { stopProcesses?: boolean; home?: boolean },
): Promise<void> {
  const input = {
    workspace: options.workspace,
    id,
    paths: paths.length > 0 ? paths : undefined,
    home: options.home,
    stop_processes: options.stopProcesses,
  };
  const restored = await api('POST', '/api/workspaces/:workspace/checkpoints/:id/restore', input);
  print(options, restored, describeRestored(restored, { stop: '--stop-processes', home: '--home' }));
  if (restored.problemCount > 0 || restored.heldBy.some(({ stopped }) => !stopped)) process.exitCode = 1;
}

async function rebuild(api: HistoryApi, options: Options): Promise<void> {
  const { workspace } = options;
  const reply = await api('POST', '/api/workspaces/:workspace/rebuild', { workspace });
  const { from, restored } = reply;
  const lines = [
    from
      ? `Rebuilt ${workspace} from checkpoint ${from.id}, of ${from.createdAt.slice(0, 19)} UTC.`
      : `${workspace} had no checkpoint, so it starts empty.`,
    ...(from?.home ? [] : ['Its home folder is empty.']),
    ...(from?.whole ? [] : ['Its dependencies need installing again.']),
    ...(restored ? [...restored.problems, ...describeOmissions(restored.leftOut)] : []),
  ];
  print(options, reply, lines.join('\n'));
  if (restored?.problemCount) process.exitCode = 1;
}

async function remove(api: HistoryApi, id: string, options: Options): Promise<void> {
  const reply = await api('DELETE', '/api/workspaces/:workspace/checkpoints/:id', { workspace: options.workspace, id });
  print(options, reply, `Deleted ${id}.`);
}

export function historyCommands(program: Command, { api }: ApiContext<HistoryEndpoint>): void {
  const group = program.command('checkpoint').description("review and restore a workspace's history");
  const command = (usage: string, description: string, isDefault = false): Command =>
    group
      .command(usage, { isDefault })
      .description(description)
      .option('-w, --workspace <name>', 'the workspace', 'default')
      .option(...JSON_OPTION);
  command('list', 'list checkpoints, newest first', true)
    .option('-n, --limit <count>', 'how many', '50')
    .action((options) => list(api, options));
  command('create [label]', 'take a checkpoint')
    .option('--whole', 'with dependencies, caches and large files')
    .action((label, options) => create(api, label, options));
  command('changes [from] [to]', 'show what changed since a checkpoint, or between two')
    .option('--path <path>', 'only this file or folder')
    .option('--no-diff', 'only list the files')
    .action((from, to, options) => changes(api, from, to, options));
  command('restore <id> [paths...]', 'restore a checkpoint, or some paths of it')
    .option('--home', "the home folder too, or only its paths that begin with '~/'")
    .option('--stop-processes', 'first end the processes that hold files which it replaces')
    .action((id, paths, options) => restore(api, id, paths, options));
  command('rebuild', 'bring back a workspace whose node is lost, from its last checkpoint').action((options) =>
    rebuild(api, options),
  );
  command('delete <id>', 'delete a checkpoint for good').action((id, options) => remove(api, id, options));
}
