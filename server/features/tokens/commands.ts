import { type Command, InvalidArgumentError } from 'commander';
import type { Api, InputOf } from '../../../client/api.ts';
import type { ApiContext, EndpointsOf } from '../../kernel/cli/context.ts';
import { TOOL_GROUPS } from '../../kernel/identity/tool-groups.ts';
import { JSON_OPTION, type OutputOptions, print, table } from '../../lib/cli/output.ts';
import type { IssuedToken, TokenView, tokenEndpoints } from './endpoints.ts';

type TokenEndpoint = EndpointsOf<typeof tokenEndpoints>;
type TokenApi = Api<TokenEndpoint>;

interface ScopeOptions extends OutputOptions {
  workspace?: string[];
  group?: string[];
  readOnly?: boolean;
  compact?: boolean;
}

interface ExpiryOptions extends OutputOptions {
  expires?: number | 'never';
}

const DAYS_IN = { m: 1 / 1440, h: 1 / 24, d: 1, w: 7, y: 365 };
const TOKEN_ARGUMENT = ['<token>', 'its id or name'] as const;

function days(text: string): number | 'never' {
  const typed = text.trim().toLowerCase();
  if (typed === 'never') return typed;
  const [, count, unit] = /^([1-9]\d*) ?([mhdwy])$/.exec(typed) ?? [];
  if (!unit) throw new InvalidArgumentError('Expected minutes, hours, days, weeks or years (30m, 12h, 90d), or never.');
  return Number(count) * DAYS_IN[unit as keyof typeof DAYS_IN];
}

function names(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(/[\s,]+/).filter(Boolean)];
}

function withScopeOptions(command: Command): Command {
  return command
    .option('--workspace <names>', 'only these workspaces; the first is the default', names)
    .option('--group <names>', `only these groups of tools: ${TOOL_GROUPS.join(', ')}`, names)
    .option('--read-only', 'only what changes nothing')
    .option('--compact', 'list three tools that lead to the rest, for clients that take few');
}

function scopeFrom({
  workspace,
  group,
  readOnly,
  compact,
}: ScopeOptions): InputOf<TokenEndpoint, 'POST', '/api/tokens'>['scope'] {
  return { workspaces: workspace, groups: group, readOnly, compact };
}

function expiryFrom({ expires }: ExpiryOptions): { expiresInDays?: number | null } {
  return { expiresInDays: expires === 'never' ? null : expires };
}

function describeScope({ workspaces, groups, readOnly, compact }: TokenView['scope']): string {
  const limits = [
    readOnly && 'read-only',
    workspaces && `in ${workspaces.join(',')}`,
    groups && `tools ${groups.join(',')}`,
    compact && 'compact',
  ];
  return limits.filter(Boolean).join('; ') || 'all';
}

function shortTime(time: string | null): string {
  return time?.slice(0, 16).replace('T', ' ') ?? 'never';
}

/** Only the secret goes to standard output, so that a script can capture it. */
function printIssued(options: OutputOptions, token: IssuedToken): void {
  print(options, token, token.secret);
  if (options.json) return;
  const expiry = token.expiresAt ? `expires ${shortTime(token.expiresAt)} UTC` : 'never expires';
  console.error(
    `Shown only this once. ${token.id} is an ${token.kind} token of ${token.member} (scope: ${describeScope(token.scope)}) and ${expiry}.`,
  );
}

async function create(
  api: TokenApi,
  name: string,
  options: ScopeOptions & ExpiryOptions & { member?: string; admin?: boolean },
): Promise<void> {
  const { member, admin } = options;
  const kind = admin ? 'admin' : 'agent';
  const input = { name, member, kind, scope: scopeFrom(options), ...expiryFrom(options) } as const;
  printIssued(options, await api('POST', '/api/tokens', input));
}

async function list(api: TokenApi, options: OutputOptions & { member?: string; all?: boolean }): Promise<void> {
  const { tokens } = await api('GET', '/api/tokens', { all: options.all, member: options.member || undefined });
  const rows = tokens.map((token) => [
    token.id,
    token.redirectHost ? `${token.name} (${token.redirectHost})` : token.name,
    token.kind,
    token.member,
    describeScope(token.scope),
    token.status === 'active' ? shortTime(token.expiresAt) : token.status,
    shortTime(token.lastUsedAt),
  ]);
  print(options, tokens, table(['ID', 'NAME', 'KIND', 'MEMBER', 'SCOPE', 'EXPIRES (UTC)', 'LAST USED'], rows));
}

export function tokensCommands(program: Command, { api }: ApiContext<TokenEndpoint>): void {
  const token = program.command('token').description('manage tokens and OAuth grants');
  withScopeOptions(token.command('create'))
    .description('make a token, and show it once')
    .argument('[name]', 'what it is for', 'agent')
    .option('--member <name>', 'whose it is (default: owner)')
    .option('--admin', 'for a script that uses the JSON API, not for an agent')
    .option('--expires <lifetime>', 'such as 12h, 30d or never (default: 90d)', days)
    .option(...JSON_OPTION)
    .action((name, options) => create(api, name, options));
  token
    .command('list', { isDefault: true })
    .description('list tokens and grants, with their last use')
    .option('--member <name>', "only this member's")
    .option('--all', 'the revoked and the expired too')
    .option(...JSON_OPTION)
    .action((options) => list(api, options));
  withScopeOptions(token.command('scope'))
    .description("replace a token's or grant's scope; with no option, lift every limit")
    .argument(...TOKEN_ARGUMENT)
    .option(...JSON_OPTION)
    .action(async (id: string, options: ScopeOptions) => {
      const changed = await api('PATCH', '/api/tokens/:id', { id, scope: scopeFrom(options) });
      print(options, changed, `The scope of ${changed.name} is now: ${describeScope(changed.scope)}.`);
    });
  token
    .command('rotate')
    .description("replace a token's secret; the old one stops working at once")
    .argument(...TOKEN_ARGUMENT)
    .option('--expires <lifetime>', 'a new lifetime (default: the expiry stays)', days)
    .option(...JSON_OPTION)
    .action(async (id: string, options: ExpiryOptions) =>
      printIssued(options, await api('POST', '/api/tokens/:id/rotate', { id, ...expiryFrom(options) })),
    );
  token
    .command('revoke')
    .description('end a token or grant, and close its open streams')
    .argument(...TOKEN_ARGUMENT)
    .option(...JSON_OPTION)
    .action(async (id: string, options: OutputOptions) => {
      const revoked = await api('DELETE', '/api/tokens/:id', { id });
      print(options, revoked, `Revoked ${revoked.name} (${revoked.id}) of ${revoked.member}.`);
    });
}
