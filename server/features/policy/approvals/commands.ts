import type { Command } from 'commander';
import type { Api } from '../../../../client/api.ts';
import type { ApiContext, EndpointsOf } from '../../../kernel/cli/context.ts';
import { JSON_OPTION, type OutputOptions, print, table } from '../../../lib/cli/output.ts';
import type { Decision } from './approvals.ts';
import type { approvalEndpoints } from './endpoints.ts';

export type ApprovalEndpoint = EndpointsOf<typeof approvalEndpoints>;
type ApprovalApi = Api<ApprovalEndpoint>;

function truncate(text: string): string {
  return text.length > 100 ? `${text.slice(0, 100)}… (cut)` : text;
}

async function list(api: ApprovalApi, options: OutputOptions & { all?: boolean }): Promise<void> {
  const { approvals } = await api('GET', '/api/approvals', { all: options.all });
  const rows = approvals.map(({ id, status, member, client, workspace, tool, summary }) => [
    id,
    status,
    `${member}/${client}`,
    workspace,
    tool,
    truncate(summary),
  ]);
  const hint = rows.length > 0 ? '\nNext: berth approvals show|allow|refuse <id>' : '';
  print(options, approvals, table(['ID', 'STATUS', 'WHO', 'WORKSPACE', 'TOOL', 'WHAT'], rows) + hint);
}

async function show(api: ApprovalApi, id: string, options: OutputOptions): Promise<void> {
  const { describeInput } = await import('./preview.ts');
  const approval = await api('GET', '/api/approvals/:id', { id });
  const { tool, workspace, member, client, status, why, preview, input, summary, alwaysCovers } = approval;
  const parts = [
    `${tool}${workspace ? ` in ${workspace}` : ''}, from ${member}/${client}: ${status}. ${why}`,
    preview?.text.replaceAll('\r\n', '\n'),
    input ? `Exact input: ${describeInput(input)}\n\n"allow --always" covers ${alwaysCovers}.` : summary,
  ];
  print(options, approval, parts.filter(Boolean).join('\n\n'));
}

async function decide(
  api: ApprovalApi,
  id: string,
  decision: Decision,
  options: OutputOptions & { reason?: string },
): Promise<void> {
  const approval = await api('POST', '/api/approvals/:id', { id, decision, reason: options.reason });
  const outcome = { once: 'Allowed once', always: `Allowed ${approval.alwaysCovers}`, refuse: 'Refused' }[decision];
  print(options, approval, `${outcome}: ${approval.tool} ${truncate(approval.summary)}`);
}

async function listAllowances(api: ApprovalApi, options: OutputOptions): Promise<void> {
  const { allowances } = await api('GET', '/api/allowances');
  const rows = allowances.map((each) => [
    each.id,
    each.allowedBy,
    each.covers,
    truncate(each.summary),
    each.conditions?.join(', '),
  ]);
  print(options, allowances, table(['ID', 'ALLOWED BY', 'COVERS', 'FIRST CALL', 'ONLY WITH'], rows));
}

async function forget(api: ApprovalApi, id: string, options: OutputOptions): Promise<void> {
  const allowance = await api('DELETE', '/api/allowances/:id', { id });
  print(options, allowance, `No longer allowed without asking: ${allowance.covers}.`);
}

export function approvalCommands(program: Command, { api }: ApiContext<ApprovalEndpoint>): void {
  const approvals = program.command('approvals').description('allow or refuse the calls that wait for a person');
  const add = (usage: string, description: string, isDefault = false): Command =>
    approvals
      .command(usage, { isDefault })
      .description(description)
      .option(...JSON_OPTION);
  add('list', 'list the calls that wait', true)
    .option('--all', 'also those that are over')
    .action((options) => list(api, options));
  add('show <id>', 'show the exact command or diff').action((id, options) => show(api, id, options));
  add('allow <id>', 'let a call run')
    .option('--always', 'and the same call from now on')
    .action((id, options) => decide(api, id, options.always ? 'always' : 'once', options));
  add('refuse <id>', 'refuse a call')
    .option('--reason <text>', 'what the agent is told')
    .action((id, options) => decide(api, id, 'refuse', options));
  add('always', 'list what is always allowed').action((options) => listAllowances(api, options));
  add('forget <id>', 'make something that is always allowed need approval again').action((id, options) =>
    forget(api, id, options),
  );
}
