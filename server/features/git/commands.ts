import type { Command } from 'commander';
import type { Api } from '../../../client/api.ts';
import type { ApiContext, EndpointsOf } from '../../kernel/cli/context.ts';
import { JSON_OPTION, type OutputOptions, print, table } from '../../lib/cli/output.ts';
import { readToken } from '../../lib/cli/read-token.ts';
import { OperatorError } from '../../lib/operator-error.ts';
import type { ConnectionView, connectionEndpoints } from './connections/endpoints.ts';
import type { ruleEndpoints } from './push/endpoints.ts';

type GitEndpoint = EndpointsOf<typeof connectionEndpoints> | EndpointsOf<typeof ruleEndpoints>;
type GitApi = Api<GitEndpoint>;

interface Options extends OutputOptions {
  member?: string;
  kind?: string;
  name?: string;
  repository?: string[];
  readOnly?: boolean;
  workspace?: string;
}

const MEMBER_OPTION = ['--member <name>', "a member's connection, not your own"] as const;
const collect = (value: string, earlier: string[] = []): string[] => [...earlier, ...value.split(',')];
const REPOSITORY_OPTION = [
  '--repository <path>',
  'only this one, such as team/app or team/*; repeatable',
  collect,
] as const;
const READ_ONLY_OPTION = ['--read-only', 'never push'] as const;

function reachOf({ repositories, readOnly }: ConnectionView): string {
  return `${readOnly ? 'reads' : 'reads and pushes'} ${repositories.join(', ') || 'all repositories'}`;
}

async function add(api: GitApi, url: string, options: Options, { args }: Command): Promise<void> {
  if (args.length > 1)
    throw new OperatorError(
      "Give the address alone, and type or pipe the token: arguments stay in the shell's history.",
    );
  const { kind, name, member, repository: repositories, readOnly } = options;
  const token = await readToken("The forge's access token");
  const added = await api('POST', '/api/git/connections', { url, kind, name, member, repositories, readOnly, token });
  const { name: author, email } = added.account;
  const text = `Stored ${added.member}/${added.name}, which ${reachOf(added)} on ${added.url} as ${author} <${email}>.\nGit works in workspaces now. Agents see the pull request tools once they reconnect.`;
  print(options, added, text);
}

async function list(api: GitApi, options: Options): Promise<void> {
  const { connections } = await api('GET', '/api/git/connections');
  const rows = connections.map((each) => [
    each.member,
    each.name,
    each.url,
    each.account.login,
    reachOf(each),
    each.sharedWith.join(', ') || undefined,
    each.lentTo.join(', ') || undefined,
  ]);
  print(options, connections, table(['MEMBER', 'NAME', 'FORGE', 'ACCOUNT', 'ACCESS', 'SHARED WITH', 'LENT TO'], rows));
}

/** With no name, every connection that the asker may check. */
async function check(api: GitApi, name: string | undefined, options: Options): Promise<void> {
  const listed = async (): Promise<{ name: string; member?: string }[]> =>
    (await api('GET', '/api/git/connections')).connections
      .filter(({ member, mine }) => (options.member ? member === options.member : mine))
      .map(({ name, member }) => ({ name, member }));
  const verdicts = [];
  for (const each of name ? [{ name, member: options.member }] : await listed())
    verdicts.push({ ...each, ...(await api('POST', '/api/git/connections/:name/check', each)) });
  const lines = verdicts.map(({ name, status, detail }) => `${name}: ${status}: ${detail}`);
  print(options, verdicts, lines.join('\n') || 'There is no connection. `berth git add` makes one.');
  if (verdicts.some(({ status }) => status === 'failed')) process.exitCode = 1;
}

async function limit(api: GitApi, name: string, options: Options): Promise<void> {
  const input = { name, repositories: options.repository ?? [], readOnly: options.readOnly ?? false };
  const changed = await api('PATCH', '/api/git/connections/:name', input);
  print(options, changed, `${changed.name} ${reachOf(changed)}.`);
}

async function remove(api: GitApi, name: string, options: Options): Promise<void> {
  const removed = await api('DELETE', '/api/git/connections/:name', { name, member: options.member || undefined });
  print(
    options,
    removed,
    `Removed ${removed.member}/${removed.name}. Its token stays valid until revoked on the forge.`,
  );
}

async function rules(api: GitApi, settings: string[], options: Options): Promise<void> {
  const { workspace } = options;
  const changes = Object.fromEntries(
    settings.map((setting) => {
      const [, rule, tier] = /^([\w-]+)=(\w+)$/.exec(setting.trim().toLowerCase()) ?? [];
      if (!rule) throw new OperatorError('Write a rule as tags=ask. A rule is allow, ask, deny or default.');
      return [rule.replaceAll('-', '_'), tier === 'default' ? null : tier];
    }),
  );
  const view = await (settings.length > 0
    ? api('PATCH', '/api/git/rules', { workspace, changes })
    : api('GET', '/api/git/rules', { workspace }));
  const rows = Object.entries(view.rules).map(([rule, tier]) => [rule, tier, rule in view.edited ? 'yes' : undefined]);
  print(options, view, table(['RULE', 'A PUSH', 'SET HERE'], rows));
}

export function gitCommands(program: Command, { api }: ApiContext<GitEndpoint>): void {
  const git = program.command('git').description('connect GitHub, GitLab or Gitea, and set the push rules');
  const command = (usage: string, description: string): Command =>
    git
      .command(usage, { isDefault: usage === 'list' })
      .description(description)
      .option(...JSON_OPTION);
  const sharing = (method: 'PUT' | 'DELETE') => async (name: string, member: string, options: Options) => {
    const changed = await api(method, '/api/git/connections/:name/shares/:member', { name, member });
    print(options, changed, `${changed.name} is shared with ${changed.sharedWith.join(', ') || 'nobody'}.`);
  };
  const lending = (method: 'PUT' | 'DELETE') => async (name: string, workspace: string, options: Options) => {
    const changed = await api(method, '/api/git/connections/:name/workspaces/:workspace', { name, workspace });
    print(options, changed, `${changed.name} is lent to ${changed.lentTo.join(', ') || 'no workspace'}.`);
  };

  command('list', 'list the connections').action((options) => list(api, options));
  command('add <url>', 'store a connection or replace its token, which is typed or piped in')
    .option('--kind <kind>', 'github, gitlab or gitea (Forgejo too); needed for a forge of your own')
    .option('--name <name>', "default: the forge's host")
    .option(...REPOSITORY_OPTION)
    .option(...READ_ONLY_OPTION)
    .option(...MEMBER_OPTION)
    .allowExcessArguments()
    .action((url, options, command) => add(api, url, options, command));
  command('check [name]', 'ask the forge whether connections work')
    .option(...MEMBER_OPTION)
    .action((name, options) => check(api, name, options));
  command('limit <name>', "replace a connection's limits; with no option, lift them")
    .option(...REPOSITORY_OPTION)
    .option(...READ_ONLY_OPTION)
    .action((name, options) => limit(api, name, options));
  command('share <name> <member>', "let a member use an owner's connection as their own").action(sharing('PUT'));
  command('unshare <name> <member>', 'stop sharing it').action(sharing('DELETE'));
  command('lend <name> <workspace>', 'let everyone who works in a workspace use a connection there').action(
    lending('PUT'),
  );
  command('withdraw <name> <workspace>', 'stop lending it').action(lending('DELETE'));
  command('remove <name>', 'remove a connection')
    .option(...MEMBER_OPTION)
    .action((name, options) => remove(api, name, options));
  command('rules [rule=tier...]', 'show or change the push rules, as in tags=ask')
    .option('--workspace <name>', 'for this workspace alone')
    .action((settings, options) => rules(api, settings, options));
}
