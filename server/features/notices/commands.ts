import { Argument, type Command } from 'commander';
import type { Api } from '../../../client/api.ts';
import type { ApiContext, EndpointsOf } from '../../kernel/cli/context.ts';
import { JSON_OPTION, type OutputOptions, print, table } from '../../lib/cli/output.ts';
import { readToken } from '../../lib/cli/read-token.ts';
import { CHANNEL_TYPES, type Channel } from './channels.ts';
import type { noticeEndpoints, SettingView } from './endpoints.ts';

type NoticeEndpoint = EndpointsOf<typeof noticeEndpoints>;
type NoticeApi = Api<NoticeEndpoint>;
type Options = OutputOptions & { member?: string; connection?: string; token?: boolean };

function describeSetting({ member, channel, hasFallback }: SettingView): string {
  if (channel) return `Notices for ${member} go to ${channel.type}: ${channel.target}.`;
  return `Notices for ${member} go ${hasFallback ? "to the server's webhook" : 'nowhere'}. \`berth notices set\` chooses a channel.`;
}

async function list(api: NoticeApi, options: Options): Promise<void> {
  const reply = await api('GET', '/api/notices', { member: options.member });
  const rows = reply.notices.map(({ createdAt, title, status, sentTo, problem }) => [
    `${createdAt.slice(0, 16).replace('T', ' ')} UTC`,
    title,
    sentTo ? `sent by ${sentTo}` : status,
    problem,
  ]);
  const listing = rows.length > 0 ? `\n\n${table(['TIME', 'NOTICE', 'STATUS', 'PROBLEM'], rows)}` : '';
  print(options, reply, describeSetting(reply) + listing);
}

async function set(api: NoticeApi, type: Channel['type'], given: string | undefined, options: Options): Promise<void> {
  const { member, connection } = options;
  const address = given ?? (await readToken(type === 'notion' ? "The page's link" : 'The address'));
  const token = options.token ? await readToken('The token') : undefined;
  const reply = await api('PUT', '/api/notices/channel', { type, address, token, connection, member });
  const secret = reply.signingSecret ? `\nIts signing secret, shown only now: ${reply.signingSecret}` : '';
  print(options, reply, `${describeSetting(reply)} \`berth notices test\` tries it.${secret}`);
}

async function test(api: NoticeApi, options: Options): Promise<void> {
  const notice = await api('POST', '/api/notices/test', { member: options.member });
  const failure = `Not delivered. ${notice.problem ?? 'It still waits its turn.'}`;
  print(options, notice, notice.sentTo ? `Sent by ${notice.sentTo}.` : failure);
  if (!notice.sentTo) process.exitCode = 1;
}

async function unset(api: NoticeApi, options: Options): Promise<void> {
  const reply = await api('DELETE', '/api/notices/channel', { member: options.member });
  print(options, reply, describeSetting(reply));
}

export function noticesCommands(program: Command, { api }: ApiContext<NoticeEndpoint>): void {
  const notices = program.command('notices').alias('notice').description('choose where notices go, and list them');
  const command = (name: string, description: string): Command =>
    notices
      .command(name, { isDefault: name === 'list' })
      .description(description)
      .option('--member <name>', "another member's, for an owner")
      .option(...JSON_OPTION);
  command('list', 'show the channel and the latest notices').action((options) => list(api, options));
  command('set', 'choose the channel')
    .addArgument(new Argument('<type>', 'its kind').choices(CHANNEL_TYPES))
    .argument('[address]', "a URL or a Notion page's link; left out, it is typed or piped in")
    .option('--token', 'type or pipe in a bearer token too')
    .option('--connection <name>', 'the Notion connection, if there are several')
    .action((type, address, options) => set(api, type, address, options));
  command('test', 'send a notice, and say whether it arrived').action((options) => test(api, options));
  command('unset', 'remove the channel').action((options) => unset(api, options));
}
