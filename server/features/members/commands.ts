import type { Command } from 'commander';
import type { Api } from '../../../client/api.ts';
import type { ApiContext, EndpointsOf } from '../../kernel/cli/context.ts';
import type { Role } from '../../kernel/identity/caller.ts';
import { JSON_OPTION, type OutputOptions, print, table } from '../../lib/cli/output.ts';
import type { InvitationView, memberEndpoints } from './endpoints.ts';

type MemberEndpoint = EndpointsOf<typeof memberEndpoints>;
type MemberApi = Api<MemberEndpoint>;

interface MemberOptions extends OutputOptions {
  role?: Role;
  email?: string;
}

function describeInvitation(name: string, { url, expiresAt }: InvitationView): string {
  return `With this link ${name} sets a password. It works once, until ${expiresAt.slice(0, 10)}:\n${url}`;
}

async function add(api: MemberApi, name: string, { role, email, ...options }: MemberOptions): Promise<void> {
  const body = { name, role, email };
  const added = await api('POST', '/api/members', body);
  const { member, invitation } = added;
  print(options, added, `Added ${member.name} as ${member.role}. ${describeInvitation(member.name, invitation)}`);
}

async function list(api: MemberApi, options: OutputOptions): Promise<void> {
  const { members } = await api('GET', '/api/members');
  const rows = members.map(({ name, role, email, hasPassword, usesOpenid, lastSignInAt }) => [
    name,
    role,
    email,
    [hasPassword && 'password', usesOpenid && 'OpenID'].filter(Boolean).join(', ') || 'not yet',
    lastSignInAt?.slice(0, 16).replace('T', ' ') ?? 'never',
  ]);
  print(options, members, table(['NAME', 'ROLE', 'EMAIL', 'SIGNS IN', 'LAST SIGN-IN (UTC)'], rows));
}

async function set(api: MemberApi, name: string, { role, email, ...options }: MemberOptions): Promise<void> {
  const member = await api('PATCH', '/api/members/:member', { member: name, role, email: email === '' ? null : email });
  print(options, member, `${member.name} has the ${member.role} role and ${member.email ?? 'no email address'}.`);
}

export function membersCommands(program: Command, { api }: ApiContext<MemberEndpoint>): void {
  const member = program.command('member').description('manage the people who may sign in');
  const memberCommand = (name: string, description: string): Command =>
    member
      .command(`${name} <name>`)
      .description(description)
      .option(...JSON_OPTION);
  memberCommand('add', 'add a member, and print their invitation link')
    .option('--role <role>', 'owner, member or viewer (default: member)')
    .option('--email <address>', 'by which your OpenID provider knows them')
    .action((name, options) => add(api, name, options));
  member
    .command('list', { isDefault: true })
    .description('list the members')
    .option(...JSON_OPTION)
    .action((options) => list(api, options));
  memberCommand('set', "change a member's role or email address")
    .option('--role <role>', 'owner, member or viewer')
    .option('--email <address>', "a new address; '' for none")
    .action((name, options) => set(api, name, options));
  memberCommand('invite', 'print a new link with which a member sets a password').action(
    async (name: string, options: OutputOptions) => {
      const invitation = await api('POST', '/api/members/:member/invitation', { member: name });
      print(options, invitation, describeInvitation(name, invitation));
    },
  );
  memberCommand('sign-out', 'sign a member out of every browser, and withdraw their link').action(
    async (name: string, options: OutputOptions) =>
      print(options, await api('DELETE', '/api/members/:member/sessions', { member: name }), `Signed ${name} out.`),
  );
  memberCommand('remove', 'remove a member, with their tokens and grants; their workspaces stay').action(
    async (name: string, options: OutputOptions) =>
      print(
        options,
        await api('DELETE', '/api/members/:member', { member: name }),
        `Removed ${name}, with their tokens and grants.`,
      ),
  );
}
