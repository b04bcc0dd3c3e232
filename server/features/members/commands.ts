import type { Command } from 'commander';
import { callApi } from '../../kernel/cli/control.ts';
import { JSON_OPTION, type OutputOptions, print, table } from '../../lib/cli/output.ts';
import type { InvitationView, MemberView } from './endpoints.ts';

interface MemberOptions extends OutputOptions {
  role?: string;
  email?: string;
}

function pathOf(name: string): string {
  return `/api/members/${encodeURIComponent(name)}`;
}

function describeInvitation(name: string, { url, expiresAt }: InvitationView): string {
  return `With this link ${name} sets a password. It works once, until ${expiresAt.slice(0, 10)}:\n${url}`;
}

async function add(name: string, { role, email, ...options }: MemberOptions): Promise<void> {
  const body = { name, role, email };
  const added = await callApi<{ member: MemberView; invitation: InvitationView }>('POST', '/api/members', body);
  const { member, invitation } = added;
  print(options, added, `Added ${member.name} as ${member.role}. ${describeInvitation(member.name, invitation)}`);
}

async function list(options: OutputOptions): Promise<void> {
  const { members } = await callApi<{ members: MemberView[] }>('GET', '/api/members');
  const rows = members.map(({ name, role, email, hasPassword, usesOpenid, lastSignInAt }) => [
    name,
    role,
    email,
    [hasPassword && 'password', usesOpenid && 'OpenID'].filter(Boolean).join(', ') || 'not yet',
    lastSignInAt?.slice(0, 16).replace('T', ' ') ?? 'never',
  ]);
  print(options, members, table(['NAME', 'ROLE', 'EMAIL', 'SIGNS IN', 'LAST SIGN-IN (UTC)'], rows));
}

async function set(name: string, { role, email, ...options }: MemberOptions): Promise<void> {
  const member = await callApi<MemberView>('PATCH', pathOf(name), { role, email: email === '' ? null : email });
  print(options, member, `${member.name} has the ${member.role} role and ${member.email ?? 'no email address'}.`);
}

export function membersCommands(program: Command): void {
  const member = program.command('member').description('manage the people who may sign in');
  const aboutOne = (name: string, description: string): Command =>
    member
      .command(`${name} <name>`)
      .description(description)
      .option(...JSON_OPTION);
  aboutOne('add', 'add a member, and print their invitation link')
    .option('--role <role>', 'owner, member or viewer (default: member)')
    .option('--email <address>', 'by which your OpenID provider knows them')
    .action(add);
  member
    .command('list', { isDefault: true })
    .description('list the members')
    .option(...JSON_OPTION)
    .action(list);
  aboutOne('set', "change a member's role or email address")
    .option('--role <role>', 'owner, member or viewer')
    .option('--email <address>', "a new address; '' for none")
    .action(set);
  aboutOne('invite', 'print a new link with which a member sets a password').action(
    async (name: string, options: OutputOptions) => {
      const invitation = await callApi<InvitationView>('POST', `${pathOf(name)}/invitation`, {});
      print(options, invitation, describeInvitation(name, invitation));
    },
  );
  aboutOne('sign-out', 'sign a member out of every browser, and withdraw their link').action(
    async (name: string, options: OutputOptions) =>
      print(options, await callApi('DELETE', `${pathOf(name)}/sessions`), `Signed ${name} out.`),
  );
  aboutOne('remove', 'remove a member, with their tokens and grants; their workspaces stay').action(
    async (name: string, options: OutputOptions) =>
      print(options, await callApi('DELETE', pathOf(name)), `Removed ${name}, with their tokens and grants.`),
  );
}
