import { Badge, Button, Menu, NativeSelect, Radio, Stack, TextInput } from '@mantine/core';
import { IconLink, IconLogout, IconMail, IconPlus, IconTrash } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { useAction } from '../api/queries.ts';
import { api } from '../api/request.ts';
import { useSession } from '../api/session.ts';
import type { InvitationView, MemberView, Role } from '../api/types.ts';
import { confirm, DialogForm, openDialog, showOnce, textOf } from '../components/dialogs.tsx';
import { MoreMenu, Page, Row, Rows } from '../components/layout.tsx';
import { Loaded } from '../components/states.tsx';
import { exactTime, Time } from '../components/time.tsx';
import { useMembers } from '../workspaces/queries.ts';

const ROLES: { value: Role; label: string; description: string }[] = [
  { value: 'viewer', label: 'Viewer', description: 'Watches and reads. Their agents only read.' },
  { value: 'member', label: 'Member', description: 'Works in workspaces, makes new ones, and approves calls.' },
  { value: 'owner', label: 'Owner', description: 'Sees everything, and changes the settings.' },
];

function showInvitation(name: string, { url, expiresAt }: InvitationView): void {
  const about = `Send this link to ${name}. It sets their password, works once, and expires on ${exactTime(expiresAt)}.`;
  showOnce(`Link for ${name}`, about, 'the link', url);
}

function invite(): void {
  openDialog(
    'Invite a member',
    <DialogForm
      submit="Invite"
      act={(fields) =>
        api('POST', '/api/members', {
          name: textOf(fields, 'name') ?? '',
          email: textOf(fields, 'email'),
          role: fields.get('role') as Role,
        })
      }
      onSuccess={({ member, invitation }) => showInvitation(member.name, invitation)}
    >
      <TextInput name="name" label="Name" required autoCapitalize="none" data-autofocus />
      <TextInput
        name="email"
        type="email"
        label="Email"
        description="Optional. They can sign in with it; nothing is sent."
      />
      <Radio.Group name="role" label="Role" defaultValue="member">
        <Stack gap="xs" mt={6}>
          {ROLES.map((role) => (
            <Radio key={role.value} {...role} />
          ))}
        </Stack>
      </Radio.Group>
    </DialogForm>,
  );
}

function Controls({ member: { name, role, email } }: { member: MemberView }): ReactNode {
  const isMe = useSession().member.name === name;
  const relink = useAction(() => api('POST', '/api/members/:member/invitation', { member: name }), {
    onSuccess: (invitation) => showInvitation(name, invitation),
  });
  const signOut = useAction(() => api('DELETE', '/api/members/:member/sessions', { member: name }), {
    done: `${name} is signed out everywhere`,
  });
  const changeRole = (wanted: string): void =>
    confirm(
      `Give ${name} the ${wanted} role?`,
      `${ROLES.find(({ value }) => value === wanted)?.description}${isMe ? ' You cannot undo this yourself.' : ''}`,
      {
        submit: 'Change role',
        danger: isMe,
        act: () => api('PATCH', '/api/members/:member', { member: name, role: wanted }),
      },
    );
  const changeEmail = (): void =>
    openDialog(
      `Email of ${name}`,
      <DialogForm
        submit="Save"
        act={(fields) => api('PATCH', '/api/members/:member', { member: name, email: textOf(fields, 'email') ?? null })}
      >
        <TextInput name="email" type="email" label="Email" defaultValue={email ?? ''} data-autofocus />
      </DialogForm>,
    );
  const remove = (): void =>
    confirm(`Remove ${name}?`, 'Their tokens, grants and sign-ins end at once.', {
      submit: 'Remove',
      act: () => api('DELETE', '/api/members/:member', { member: name }),
      done: `Removed ${name}`,
    });
  return (
    <>
      <NativeSelect
        aria-label={`Role of ${name}`}
        data={ROLES.map(({ value, label }) => ({ value, label }))}
        value={role}
        onChange={({ target }) => changeRole(target.value)}
      />
      <MoreMenu subject={name}>
        <Menu.Item leftSection={<IconLink size={16} />} onClick={() => relink.mutate()}>
          New password link
        </Menu.Item>
        <Menu.Item leftSection={<IconMail size={16} />} onClick={changeEmail}>
          Change email
        </Menu.Item>
        <Menu.Item leftSection={<IconLogout size={16} />} onClick={() => signOut.mutate()}>
          Sign out everywhere
        </Menu.Item>
        <Menu.Item color="red" leftSection={<IconTrash size={16} />} onClick={remove}>
          Remove
        </Menu.Item>
      </MoreMenu>
    </>
  );
}

export function MembersPage(): ReactNode {
  const { isOwner, member: me } = useSession();
  const list = useMembers();
  const action = isOwner && (
    <Button leftSection={<IconPlus size={16} />} onClick={invite}>
      Invite a member
    </Button>
  );
  return (
    <Page
      title="Members"
      about="The people who can sign in. An agent never has more rights than its member."
      actions={action}
    >
      <Loaded query={list}>
        {({ members }) => (
          <Rows>
            {members.map((member) => (
              <Row
                key={member.id}
                title={member.name}
                badges={member.id === me.id && <Badge>You</Badge>}
                detail={
                  <>
                    {member.email && `${member.email} · `}
                    {member.lastSignInAt ? (
                      <>
                        Signed in <Time at={member.lastSignInAt} />
                      </>
                    ) : (
                      'Has not signed in yet'
                    )}
                  </>
                }
              >
                {isOwner ? (
                  <Controls member={member} />
                ) : (
                  <Badge color="gray" tt="capitalize">
                    {member.role}
                  </Badge>
                )}
              </Row>
            ))}
          </Rows>
        )}
      </Loaded>
    </Page>
  );
}
