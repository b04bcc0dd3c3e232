import { type Command, InvalidArgumentError } from 'commander';
import type { Api } from '../../../client/api.ts';
import type { ApiContext, EndpointsOf } from '../../kernel/cli/context.ts';
import { JSON_OPTION, type OutputOptions, print, table } from '../../lib/cli/output.ts';
import type { workspaceEndpoints } from './endpoints.ts';
import type { WorkspaceView } from './overview.ts';
import { describeSetup } from './setup.ts';

type WorkspaceEndpoint = EndpointsOf<typeof workspaceEndpoints>;
type WorkspaceApi = Api<WorkspaceEndpoint>;

interface CreateOptions extends OutputOptions {
  template?: string;
  git?: string;
  devcontainer?: boolean;
  from?: string;
  checkpoint?: string;
  ttl?: number;
  share?: string[];
}

const MINUTES_IN = { m: 1, h: 60, d: 24 * 60 };
const TTL_OPTION = ['--ttl <duration>', 'its lifetime, such as 90m, 8h or 7d', duration] as const;

function duration(text: string): number {
  const [, amount, unit] = /^(\d+(?:\.\d+)?) ?([mhd])?$/.exec(text.trim().toLowerCase()) ?? [];
  if (!Number(amount)) throw new InvalidArgumentError('Expected a duration such as 90m, 8h or 7d.');
  return Number(amount) * MINUTES_IN[(unit ?? 'm') as keyof typeof MINUTES_IN];
}

const size = (bytes: number | null): string | null => (bytes === null ? null : `${Math.ceil(bytes / 2 ** 20)} MB`);
const time = (iso: string | null): string | null => iso && `${iso.slice(0, 16).replace('T', ' ')} UTC`;

function audience({ creator, members }: WorkspaceView): string {
  if (!members) return 'everyone';
  return [...new Set([creator ?? [], members].flat())].join(', ') || 'owners';
}

async function list(api: WorkspaceApi, options: OutputOptions): Promise<void> {
  const { workspaces } = await api('GET', '/api/workspaces');
  const rows = workspaces.map((view) => [
    view.name,
    view.setupFailure ? `${view.status}, set-up failed` : view.status,
    size(view.memoryBytes),
    size(view.diskBytes),
    time(view.expiresAt) ?? 'never',
    audience(view),
    view.template ?? view.source,
  ]);
  print(options, workspaces, table(['NAME', 'STATUS', 'MEMORY', 'DISK', 'EXPIRES', 'MEMBERS', 'FROM'], rows));
}

async function listDeleted(api: WorkspaceApi, options: OutputOptions): Promise<void> {
  const { workspaces } = await api('GET', '/api/deleted-workspaces');
  const rows = workspaces.map((view) => [
    view.name,
    view.id,
    view.status,
    size(view.diskBytes),
    view.creator,
    time(view.recoverableUntil),
  ]);
  print(options, workspaces, table(['NAME', 'ID', 'STATUS', 'DISK', 'CREATOR', 'RECOVERABLE UNTIL'], rows));
}

async function listTemplates(api: WorkspaceApi, options: OutputOptions): Promise<void> {
  const { templates } = await api('GET', '/api/templates');
  const rows = templates.map(({ name, repository, description }) => [name, repository, description]);
  print(options, templates, table(['NAME', 'REPOSITORY', 'DESCRIPTION'], rows));
}

async function create(api: WorkspaceApi, name: string, options: CreateOptions): Promise<void> {
  const created = await api('POST', '/api/workspaces', {
    name,
    template: options.template,
    git_url: options.git,
    devcontainer: options.devcontainer,
    from_workspace: options.from,
    from_checkpoint: options.checkpoint,
    ttl_minutes: options.ttl,
    members: options.share,
  });
  const { setup } = created;
  const lines = [
    `Created ${created.name}. It expires at ${time(created.expiresAt)}.`,
    created.note,
    setup && describeSetup(setup),
  ];
  print(options, created, lines.filter(Boolean).join('\n'));
  if (created.setupFailure) process.exitCode = 1;
}

async function changeSharing(
  api: WorkspaceApi,
  method: 'PUT' | 'DELETE',
  workspace: string,
  members: string[],
  options: OutputOptions,
): Promise<void> {
  let view: WorkspaceView | undefined;
  for (const member of members)
    view = await api(method, '/api/workspaces/:workspace/members/:member', { workspace, member });
  if (view) print(options, view, `Members of ${view.name}: ${audience(view)}.`);
}

async function stop(api: WorkspaceApi, name: string, options: OutputOptions): Promise<void> {
  const view = await api('POST', '/api/workspaces/:workspace/stop', { workspace: name });
  print(options, view, `Stopped ${view.name}. Its next call starts it again.`);
}

async function extend(api: WorkspaceApi, name: string, minutes: number, options: OutputOptions): Promise<void> {
  const view = await api('POST', '/api/workspaces/:workspace/extend', { workspace: name, minutes });
  print(options, view, `${view.name} now expires at ${time(view.expiresAt)}.`);
}

async function remove(api: WorkspaceApi, name: string, options: OutputOptions): Promise<void> {
  const reply = await api('DELETE', '/api/workspaces/:workspace', { workspace: name });
  const until = time(reply.recoverableUntil);
  const recovery = until
    ? `\`berth workspace recover ${reply.name}\` brings it back until ${until}.`
    : 'Nothing is kept.';
  print(options, reply, [`Deleted ${reply.name}.`, reply.warning, recovery].filter(Boolean).join(' '));
}

async function recover(
  api: WorkspaceApi,
  name: string,
  options: OutputOptions & { as?: string; ttl?: number },
): Promise<void> {
  const input = { workspace: name, name: options.as, ttl_minutes: options.ttl };
  const view = await api('POST', '/api/deleted-workspaces/:workspace/recover', input);
  print(options, view, `Recovered ${view.name}. It expires at ${time(view.expiresAt)}.`);
}

async function purge(api: WorkspaceApi, name: string, options: OutputOptions): Promise<void> {
  const reply = await api('DELETE', '/api/deleted-workspaces/:workspace', { workspace: name });
  print(options, reply, `Removed ${reply.name} for good.`);
}

export function workspacesCommands(program: Command, { api }: ApiContext<WorkspaceEndpoint>): void {
  const workspace = program
    .command('workspace')
    .alias('workspaces')
    .description('list, create, share or delete workspaces');
  const command = (usage: string, description: string): Command =>
    workspace
      .command(usage, { isDefault: usage === 'list' })
      .description(description)
      .option(...JSON_OPTION);
  command('list', 'list the workspaces')
    .option('--deleted', 'list the deleted and expired ones that can be recovered')
    .action((options) => (options.deleted ? listDeleted(api, options) : list(api, options)));
  command('templates', 'list the templates').action((options) => listTemplates(api, options));
  command('create <name>', 'create a disposable workspace, or fork one')
    .option('--template <name>', 'a template')
    .option('--git <url>', 'a repository to clone; end it with #name for a branch or tag')
    .option('--devcontainer', "follow the repository's devcontainer.json")
    .option('--from <workspace>', 'fork this workspace')
    .option('--checkpoint <id>', 'fork it as it was at this checkpoint')
    .option(...TTL_OPTION)
    .option('--share <members...>', 'members who see it too')
    .action((name, options) => create(api, name, options));
  command('share <name> <members...>', 'let members see a workspace').action((name, members, options) =>
    changeSharing(api, 'PUT', name, members, options),
  );
  command('unshare <name> <members...>', 'take a workspace away from members').action((name, members, options) =>
    changeSharing(api, 'DELETE', name, members, options),
  );
  command('stop <name>', 'end every process in a workspace').action((name, options) => stop(api, name, options));
  command('extend <name>', "put off a workspace's expiry")
    .argument('<duration>', 'by how much, such as 90m, 8h or 7d', duration)
    .action((name, minutes, options) => extend(api, name, minutes, options));
  command('delete <name>', 'delete a workspace, keeping its files for recovery').action((name, options) =>
    remove(api, name, options),
  );
  command('recover <name-or-id>', 'bring back a deleted or expired workspace')
    .option('--as <name>', 'under another name')
    .option(...TTL_OPTION)
    .action((name, options) => recover(api, name, options));
  command('purge <name-or-id>', 'remove a deleted workspace for good').action((name, options) =>
    purge(api, name, options),
  );
}
