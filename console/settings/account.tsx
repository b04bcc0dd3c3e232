import { Anchor, Button, PasswordInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { api } from '../api/request.ts';
import { useSession } from '../api/session.ts';
import { DialogForm, openDialog } from '../components/dialogs.tsx';
import { Page, Row, Rows } from '../components/layout.tsx';

function changePassword(): void {
  openDialog(
    'Change your password',
    <DialogForm
      submit="Change"
      act={(fields) =>
        api('PUT', '/api/session/password', {
          currentPassword: String(fields.get('currentPassword')),
          password: String(fields.get('password')),
        })
      }
      done="Password changed, and your other browsers signed out"
    >
      <PasswordInput
        name="currentPassword"
        label="Current password"
        autoComplete="current-password"
        required
        data-autofocus
      />
      <PasswordInput name="password" label="New password" autoComplete="new-password" required />
    </DialogForm>,
  );
}

export function AccountPage(): ReactNode {
  const { name, role, email, hasPassword } = useSession().member;
  return (
    <Page title="Your account">
      <Rows>
        <Row title={name} detail={[`Role: ${role}`, email].filter(Boolean).join(' · ')} />
        <Row
          title="Password"
          detail={
            hasPassword
              ? 'Changing it signs your other browsers out.'
              : 'You have none. An owner can make you a link that sets one.'
          }
        >
          {hasPassword && (
            <Button variant="default" onClick={changePassword}>
              Change password
            </Button>
          )}
        </Row>
        <Row title="JSON API" detail="Scripts can do all that the console does, with an admin token.">
          <Anchor href="/api/openapi.json" size="sm">
            OpenAPI description
          </Anchor>
        </Row>
      </Rows>
    </Page>
  );
}
