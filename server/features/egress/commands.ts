import type { Command } from 'commander';
import type { Api } from '../../../client/api.ts';
import type { ApiContext, EndpointsOf } from '../../kernel/cli/context.ts';
import { JSON_OPTION, type OutputOptions, print, table } from '../../lib/cli/output.ts';
import type { egressEndpoints } from './endpoints.ts';

type EgressEndpoint = EndpointsOf<typeof egressEndpoints>;
type EgressApi = Api<EgressEndpoint>;

interface Options extends OutputOptions {
  workspace?: string;
  private?: boolean;
}

const REASONS = { not_listed: 'not on the allowlist', private: 'private address', metadata: 'link-local or metadata' };

async function listRefused(api: EgressApi, options: Options): Promise<void> {
  const { refused } = await api('GET', '/api/network/refused', { workspace: options.workspace });
  const rows = refused.map((each) => [
    each.lastAt.slice(0, 19),
    each.workspace,
    each.host,
    each.count,
    REASONS[each.reason],
  ]);
  print(options, refused, table(['LAST (UTC)', 'WORKSPACE', 'HOST', 'TIMES', 'WHY'], rows));
}

async function listRules(api: EgressApi, options: Options): Promise<void> {
  const { rules } = await api('GET', '/api/network/rules');
  const rows = rules.map((rule) => [
    rule.id,
    rule.host,
    rule.private ? 'yes' : 'no',
    rule.workspace ?? '(all)',
    rule.addedBy,
  ]);
  print(options, rules, table(['ID', 'HOST', 'PRIVATE', 'WORKSPACE', 'ADDED BY'], rows));
}

async function allow(api: EgressApi, host: string, options: Options): Promise<void> {
  const body = { host, private: options.private, workspace: options.workspace };
  const rule = await api('POST', '/api/network/rules', body);
  const where = rule.workspace ? `workspace ${rule.workspace}` : 'every workspace';
  const limit = rule.private ? '' : ' If its address is private, it needs --private.';
  const refusal = rule.stillRefused ? `\nIt is still refused. ${rule.stillRefused}` : '';
  print(options, rule, `Allowed ${rule.host} for ${where} (${rule.id}).${limit}${refusal}`);
}

async function revoke(api: EgressApi, id: string, options: Options): Promise<void> {
  const rule = await api('DELETE', '/api/network/rules/:id', { id });
  print(options, rule, `Removed the rule for ${rule.host}.`);
}

export function egressCommands(program: Command, { api }: ApiContext<EgressEndpoint>): void {
  const network = program.command('network').description('see the hosts that workspaces were refused, and allow some');
  network
    .command('refused', { isDefault: true })
    .description('list refused hosts')
    .option('--workspace <name>', 'only this workspace')
    .option(...JSON_OPTION)
    .action((options) => listRefused(api, options));
  network
    .command('allow <host>')
    .description('allow a host at once: example.com, *.example.com, example.com:8443 or 10.1.0.0/16')
    .option('--private', 'even though its address is private')
    .option('--workspace <name>', 'only for this workspace')
    .option(...JSON_OPTION)
    .action((host, options) => allow(api, host, options));
  network
    .command('rules')
    .description('list the hosts allowed in this way')
    .option(...JSON_OPTION)
    .action((options) => listRules(api, options));
  network
    .command('revoke <id>')
    .description('remove a rule')
    .option(...JSON_OPTION)
    .action((id, options) => revoke(api, id, options));
}
