import { type Command, InvalidArgumentError } from 'commander';
import { callApi, withControl } from '../../kernel/cli/control.ts';
import { JSON_OPTION, type OutputOptions, print, table } from '../../lib/cli/output.ts';
import type { DeletedView, WorkspaceView } from './overview.ts';
import { describeSetup, FORK_NOTE, type SetupResult } from './preparation.ts';
import type { TemplateSummary } from './templates.ts';

interface CreateOptions extends OutputOptions {
  template?: string;
  git?: string;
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

const live = (name: string): string => `/api/workspaces/${encodeURIComponent(name)}`;
const deleted = (name: string): string => `/api/deleted-workspaces/${encodeURIComponent(name)}`;
const size = (bytes: number | null): string | null => (bytes === null ? null : `${Math.ceil(bytes / 2 ** 20)} MB`);
const time = (iso: string | null): string | null => iso && `${iso.slice(0, 16).replace('T', ' ')} UTC`;

function audience({ creator, members }: WorkspaceView): string {
  if (!members) return 'everyone';
  return [...new Set([creator ?? [], members].flat())].join(', ') || 'owners';
}

async function list(options: OutputOptions): Promise<void> {
  const { workspaces } = await callApi<{ workspaces: WorkspaceView[] }>('GET', '/api/workspaces');
  const rows = workspaces.map((view) => [
    view.name,
    view.status,
    size(view.memoryBytes),
    size(view.diskBytes),
    time(view.expiresAt) ?? 'never',
    audience(view),
    view.template ?? view.source,
  ]);
  print(options, workspaces, table(['NAME', 'STATUS', 'MEMORY', 'DISK', 'EXPIRES', 'MEMBERS', 'FROM'], rows));
}

async function listDeleted(options: OutputOptions): Promise<void> {
  const { workspaces } = await callApi<{ workspaces: DeletedView[] }>('GET', '/api/deleted-workspaces');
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

async function listTemplates(options: OutputOptions): Promise<void> {
  const { templates } = await callApi<{ templates: TemplateSummary[] }>('GET', '/api/templates');
  const rows = templates.map(({ name, repository, description }) => [name, repository, description]);
  print(options, templates, table(['NAME', 'REPOSITORY', 'DESCRIPTION'], rows));
}

async function create(name: string, options: CreateOptions): Promise<void> {
  const created = await callApi<WorkspaceView & { setup?: SetupResult }>('POST', '/api/workspaces', {
    name,
    template: options.template,
    git_url: options.git,
    from_workspace: options.from,
    from_checkpoint: options.checkpoint,
    ttl_minutes: options.ttl,
    members: options.share,
  });
  const { setup } = created;
  const lines = [
    `Created ${created.name}. It expires at ${time(created.expiresAt)}.`,
    (options.from ?? options.checkpoint) && FORK_NOTE,
    setup && describeSetup(setup),
  ];
  print(options, created, lines.filter(Boolean).join('\n'));
  if (setup && setup.exitCode !== 0) process.exitCode = 1;
}

function changeSharing(method: 'PUT' | 'DELETE') {
  return (name: string, members: string[], options: OutputOptions): Promise<void> =>
    withControl(async (control) => {
      let view: WorkspaceView | undefined;
      for (const member of members)
        view = await control.api(method, `${live(name)}/members/${encodeURIComponent(member)}`);
      if (view) print(options, view, `Members of ${view.name}: ${audience(view)}.`);
    });
}

async function stop(name: string, options: OutputOptions): Promise<void> {
  const view = await callApi<WorkspaceView>('POST', `${live(name)}/stop`);
  print(options, view, `Stopped ${view.name}. Its next call starts it again.`);
}

async function extend(name: string, minutes: number, options: OutputOptions): Promise<void> {
  const view = await callApi<WorkspaceView>('POST', `${live(name)}/extend`, { minutes });
  print(options, view, `${view.name} now expires at ${time(view.expiresAt)}.`);
}

async function remove(name: string, options: OutputOptions): Promise<void> {
  const reply = await callApi<{ name: string; recoverableUntil: string | null }>('DELETE', live(name));
  const until = time(reply.recoverableUntil);
  const recovery = until
    ? `\`berth workspace recover ${reply.name}\` brings it back until ${until}.`
    : 'Nothing is kept.';
  print(options, reply, `Deleted ${reply.name}. ${recovery}`);
}

async function recover(name: string, options: OutputOptions & { as?: string; ttl?: number }): Promise<void> {
  const body = { name: options.as, ttl_minutes: options.ttl };
  const view = await callApi<WorkspaceView>('POST', `${deleted(name)}/recover`, body);
  print(options, view, `Recovered ${view.name}. It expires at ${time(view.expiresAt)}.`);
}

async function purge(name: string, options: OutputOptions): Promise<void> {
  const reply = await callApi<{ name: string }>('DELETE', deleted(name));
  print(options, reply, `Removed ${reply.name} for good.`);
}

export function workspacesCommands(program: Command): void {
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
    .action((options) => (options.deleted ? listDeleted(options) : list(options)));
  command('templates', 'list the templates').action(listTemplates);
  command('create <name>', 'create a disposable workspace, or fork one')
    .option('--template <name>', 'a template from the configuration')
    .option('--git <url>', 'a repository to clone; end it with #name for a branch or tag')
    .option('--from <workspace>', 'fork this workspace')
    .option('--checkpoint <id>', 'fork it as it was at this checkpoint')
    .option(...TTL_OPTION)
    .option('--share <members...>', 'members who see it too')
    .action(create);
  command('share <name> <members...>', 'let members see a workspace').action(changeSharing('PUT'));
  command('unshare <name> <members...>', 'take a workspace away from members').action(changeSharing('DELETE'));
  command('stop <name>', 'end every process in a workspace').action(stop);
  command('extend <name>', "put off a workspace's expiry")
    .argument('<duration>', 'by how much, such as 90m, 8h or 7d', duration)
    .action(extend);
  command('delete <name>', 'delete a workspace, keeping its files for recovery').action(remove);
  command('recover <name-or-id>', 'bring back a deleted or expired workspace')
    .option('--as <name>', 'under another name')
    .option(...TTL_OPTION)
    .action(recover);
  command('purge <name-or-id>', 'remove a deleted workspace for good').action(purge);
}
