import { createInterface } from 'node:readline';
import type { Command } from 'commander';
import { callApi } from '../../kernel/cli/control.ts';
import type { Finding } from '../../lib/check.ts';
import { JSON_OPTION, type OutputOptions, print, table } from '../../lib/cli/output.ts';
import { OperatorError } from '../../lib/operator-error.ts';
import type { ConnectionView } from './endpoints.ts';

type Options = OutputOptions & { member?: string; rootPage?: string };

const CONNECTIONS = '/api/notion/connections';
const MEMBER_OPTION = ['--member <name>', "a member's connection, not the owner's"] as const;
const NAME_ARGUMENT = ['[name]', "the connection's name", 'default'] as const;

const pathOf = (name: string): string => `${CONNECTIONS}/${encodeURIComponent(name)}`;

/** A terminal reader that has no output shows nothing of what is typed. */
async function readToken(): Promise<string> {
  const { isTTY } = process.stdin;
  if (isTTY) process.stderr.write("The Notion integration's token (not shown): ");
  const reader = createInterface({ input: process.stdin, terminal: isTTY });
  try {
    for await (const line of reader) if (line.trim()) return line;
    throw new OperatorError("No token was given. Type or pipe in the integration's token.");
  } finally {
    reader.close();
    if (isTTY) process.stderr.write('\n');
  }
}

async function add(name: string, options: Options, { args }: Command): Promise<void> {
  if (args.length > 1 || /^(ntn|secret)_/.test(name))
    throw new OperatorError("Give the name alone, and type or pipe the token: arguments stay in the shell's history.");
  const body = { token: await readToken(), rootPageId: options.rootPage, member: options.member };
  const added = await callApi<ConnectionView>('PUT', pathOf(name), body);
  const text = `Stored ${added.member}/${added.name}, for ${added.workspaceName ?? 'Notion'}. Agents see the Notion tools once they reconnect.`;
  print(options, added, text);
}

async function list(options: Options): Promise<void> {
  const { connections } = await callApi<{ connections: ConnectionView[] }>('GET', CONNECTIONS);
  const rows = connections.map((each) => [
    each.member,
    each.name,
    each.configured ? '(NOTION_TOKEN)' : each.readable ? each.workspaceName : '(does not decrypt: add it again)',
    each.rootPageId,
    each.sharedWith.join(', ') || undefined,
  ]);
  print(options, connections, table(['MEMBER', 'NAME', 'NOTION WORKSPACE', 'ROOT PAGE', 'SHARED WITH'], rows));
}

async function check(name: string, options: Options): Promise<void> {
  const verdict = await callApi<Omit<Finding, 'name'>>('POST', `${pathOf(name)}/check`, { member: options.member });
  print(options, verdict, `${verdict.status}: ${verdict.detail}${verdict.remedy ? `\n→ ${verdict.remedy}` : ''}`);
  if (verdict.status === 'failed') process.exitCode = 1;
}

async function remove(name: string, options: Options): Promise<void> {
  const query = options.member ? `?member=${encodeURIComponent(options.member)}` : '';
  const removed = await callApi<ConnectionView>('DELETE', pathOf(name) + query);
  print(options, removed, `Removed ${removed.member}/${removed.name}. Its token stays valid until revoked in Notion.`);
}

function changeShare(method: string): (name: string, member: string, options: Options) => Promise<void> {
  return async (name, member, options) => {
    const changed = await callApi<ConnectionView>(method, `${pathOf(name)}/shares/${encodeURIComponent(member)}`);
    print(options, changed, `${changed.name} is shared with ${changed.sharedWith.join(', ') || 'nobody'}.`);
  };
}

export function notionCommands(program: Command): void {
  const notion = program.command('notion').description("store Notion connections, for agents' Notion tools");
  const command = (usage: string, description: string, isDefault = false): Command =>
    notion
      .command(usage, { isDefault })
      .description(description)
      .option(...JSON_OPTION);
  command('list', 'list the connections', true).action(list);
  command('add', 'store or replace a connection, whose token is typed or piped in')
    .argument(...NAME_ARGUMENT)
    .option('--root-page <link>', 'where new pages go')
    .option(...MEMBER_OPTION)
    .allowExcessArguments()
    .action(add);
  command('check', 'ask Notion whether a connection works')
    .argument(...NAME_ARGUMENT)
    .option(...MEMBER_OPTION)
    .action(check);
  command('share <name> <member>', "let a member use the owner's connection").action(changeShare('PUT'));
  command('unshare <name> <member>', 'stop sharing it').action(changeShare('DELETE'));
  command('remove <name>', 'remove a connection')
    .option(...MEMBER_OPTION)
    .action(remove);
}
