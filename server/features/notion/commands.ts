import type { Command } from 'commander';
import type { Api } from '../../../client/api.ts';
import type { ApiContext, EndpointsOf } from '../../kernel/cli/context.ts';
import { JSON_OPTION, type OutputOptions, print, table } from '../../lib/cli/output.ts';
import { readToken } from '../../lib/cli/read-token.ts';
import { OperatorError } from '../../lib/operator-error.ts';
import type { notionEndpoints } from './endpoints.ts';

type NotionEndpoint = EndpointsOf<typeof notionEndpoints>;
type NotionApi = Api<NotionEndpoint>;

type Options = OutputOptions & { member?: string; rootPage?: string };

const MEMBER_OPTION = ['--member <name>', "a member's connection, not the owner's"] as const;
const NAME_ARGUMENT = ['[name]', "the connection's name", 'default'] as const;

async function add(api: NotionApi, name: string, options: Options, { args }: Command): Promise<void> {
  if (args.length > 1 || /^(ntn|secret)_/.test(name))
    throw new OperatorError("Give the name alone, and type or pipe the token: arguments stay in the shell's history.");
  const input = {
    name,
    token: await readToken("The Notion integration's token"),
    rootPageId: options.rootPage,
    member: options.member,
  };
  const added = await api('PUT', '/api/notion/connections/:name', input);
  const text = `Stored ${added.member}/${added.name}, for ${added.workspaceName ?? 'Notion'}. Agents see the Notion tools once they reconnect.`;
  print(options, added, text);
}

async function list(api: NotionApi, options: Options): Promise<void> {
  const { connections } = await api('GET', '/api/notion/connections');
  const rows = connections.map((each) => [
    each.member,
    each.name,
    each.configured ? '(NOTION_TOKEN)' : each.readable ? each.workspaceName : '(does not decrypt: add it again)',
    each.rootPageId,
    each.sharedWith.join(', ') || undefined,
  ]);
  print(options, connections, table(['MEMBER', 'NAME', 'NOTION WORKSPACE', 'ROOT PAGE', 'SHARED WITH'], rows));
}

async function check(api: NotionApi, name: string, options: Options): Promise<void> {
  const verdict = await api('POST', '/api/notion/connections/:name/check', { name, member: options.member });
  print(options, verdict, `${verdict.status}: ${verdict.detail}${verdict.remedy ? `\n→ ${verdict.remedy}` : ''}`);
  if (verdict.status === 'failed') process.exitCode = 1;
}

async function remove(api: NotionApi, name: string, options: Options): Promise<void> {
  const removed = await api('DELETE', '/api/notion/connections/:name', { name, member: options.member || undefined });
  print(options, removed, `Removed ${removed.member}/${removed.name}. Its token stays valid until revoked in Notion.`);
}

async function changeShare(
  api: NotionApi,
  method: 'PUT' | 'DELETE',
  name: string,
  member: string,
  options: Options,
): Promise<void> {
  const changed = await api(method, '/api/notion/connections/:name/shares/:member', { name, member });
  print(options, changed, `${changed.name} is shared with ${changed.sharedWith.join(', ') || 'nobody'}.`);
}

export function notionCommands(program: Command, { api }: ApiContext<NotionEndpoint>): void {
  const notion = program.command('notion').description("store Notion connections, for agents' Notion tools");
  const command = (usage: string, description: string, isDefault = false): Command =>
    notion
      .command(usage, { isDefault })
      .description(description)
      .option(...JSON_OPTION);
  command('list', 'list the connections', true).action((options) => list(api, options));
  command('add', 'store or replace a connection, whose token is typed or piped in')
    .argument(...NAME_ARGUMENT)
    .option('--root-page <link>', 'where new pages go')
    .option(...MEMBER_OPTION)
    .allowExcessArguments()
    .action((name, options, command) => add(api, name, options, command));
  command('check', 'ask Notion whether a connection works')
    .argument(...NAME_ARGUMENT)
    .option(...MEMBER_OPTION)
    .action((name, options) => check(api, name, options));
  command('share <name> <member>', "let a member use the owner's connection").action((name, member, options) =>
    changeShare(api, 'PUT', name, member, options),
  );
  command('unshare <name> <member>', 'stop sharing it').action((name, member, options) =>
    changeShare(api, 'DELETE', name, member, options),
  );
  command('remove <name>', 'remove a connection')
    .option(...MEMBER_OPTION)
    .action((name, options) => remove(api, name, options));
}
