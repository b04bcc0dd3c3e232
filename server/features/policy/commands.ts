import { Argument, type Command } from 'commander';
import type { Api, InputOf } from '../../../client/api.ts';
import type { ApiContext, EndpointsOf } from '../../kernel/cli/context.ts';
import { JSON_OPTION, type OutputOptions, print, table } from '../../lib/cli/output.ts';
import { type ApprovalEndpoint, approvalCommands } from './approvals/commands.ts';
import { policyDocument } from './document.ts';
import type { policyEndpoints } from './endpoints.ts';
import type { PolicyView } from './view.ts';

type PolicyEndpoint = EndpointsOf<typeof policyEndpoints>;
type PolicyApi = Api<PolicyEndpoint>;

interface Options extends OutputOptions {
  workspace?: string;
}

function printPolicy(options: Options, view: PolicyView): void {
  const { preset, groups, tools, rules, warnings, inheritedOrders, edited } = view;
  const listed = (label: string, names: string[]): string | false =>
    names.length > 0 && `${label}: ${names.join(', ')}`;
  const ruleRows = rules.map(({ tier, command, path, except, tool, changes_only }) => [
    tier,
    ...[command, path, except, tool].map((patterns) => patterns?.join(' | ')),
    changes_only && 'changes only',
  ]);
  const lines = [
    `Preset: ${preset}`,
    listed(
      'Groups switched off',
      groups.filter((group) => !group.enabled).map(({ name }) => name),
    ),
    listed(
      'Groups switched here',
      Object.entries(edited.groups).map(([name, isOn]) => `${name} ${isOn ? 'on' : 'off'}`),
    ),
    ...groups.map(({ name, overriddenIn }) => listed(`Workspaces with their own switch for ${name}`, overriddenIn)),
    ...['deny', 'ask', 'notify'].map((tier) =>
      listed(
        tier,
        tools.filter((tool) => tool.enabled && tool.tier === tier).map(({ name }) => name),
      ),
    ),
    rules.length > 0 && table(['TIER', 'COMMAND', 'PATH', 'EXCEPT', 'TOOL', ''], ruleRows),
    ...warnings.map(({ text }) => `Note: ${text}`),
    ...inheritedOrders.map(
      ({ client, text }) => `Standing orders${client ? ` for ${client}` : ''}: ${text} (inherited)`,
    ),
    edited.orders && `Standing orders: ${edited.orders}`,
    ...Object.entries(edited.client_orders).map(([client, text]) => `Standing orders for ${client}: ${text}`),
  ];
  print(options, view, lines.filter(Boolean).join('\n'));
}

async function change(
  api: PolicyApi,
  options: Options,
  edit: InputOf<PolicyEndpoint, 'PATCH', '/api/policy'>,
): Promise<void> {
  printPolicy(options, await api('PATCH', '/api/policy', { workspace: options.workspace, ...edit }));
}

/** `default` drops the entry, so that the wider policy applies again. */
function unlessDefault(value: string): string | null {
  return value.trim().toLowerCase() === 'default' ? null : value;
}

async function check(api: PolicyApi, command: string, options: Options): Promise<void> {
  const verdict = await api('GET', '/api/policy/check', { workspace: options.workspace, command });
  print(options, verdict, `${verdict.tier}: ${verdict.why}`);
}

export function policyCommands(program: Command, context: ApiContext<PolicyEndpoint | ApprovalEndpoint>): void {
  approvalCommands(program, context);
  const { api }: ApiContext<PolicyEndpoint> = context;
  const policy = program.command('policy').description('show or change what agents may do, and their standing orders');
  const add = (usage: string, description: string, isDefault = false): Command =>
    policy
      .command(usage, { isDefault })
      .description(description)
      .option('--workspace <name>', "a workspace's policy in place of the server's")
      .option(...JSON_OPTION);
  add('show', 'show the policy in effect', true).action(async (options: Options) =>
    printPolicy(options, await api('GET', '/api/policy', { workspace: options.workspace })),
  );
  add('check <command>', 'give the tier of a command, without running it').action((command, options) =>
    check(api, command, options),
  );
  add('preset <name>', 'choose read-only, careful or autonomous').action((preset, options) =>
    change(api, options, { changes: { preset: unlessDefault(preset) } }),
  );
  add('tool <name> <tier>', 'make a tool or group open, notify, ask or deny; default drops the edit').action(
    (name, tier, options) => change(api, options, { set: { tools: { [name]: unlessDefault(tier) } } }),
  );
  add('group <name>', 'switch a tool group on or off; default drops the edit')
    .addArgument(new Argument('<state>').choices(['on', 'off', 'default']))
    .action((name, state, options) => change(api, options, { set: { groups: { [name]: unlessDefault(state) } } }));
  add('orders <text>', 'set standing orders; an empty text removes them')
    .option('--client <name>', 'only for the token or grant of this name')
    .action((text: string, options) => {
      const orders = text.trim() || null;
      const { client } = options;
      return change(api, options, client ? { set: { client_orders: { [client]: orders } } } : { changes: { orders } });
    });
  add('reset', 'drop every edit, leaving the configuration file').action((options) =>
    change(api, options, {
      changes: Object.fromEntries(Object.keys(policyDocument.shape).map((field) => [field, null])),
    }),
  );
}
