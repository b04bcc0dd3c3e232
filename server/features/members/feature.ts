import type { Logger } from 'pino';
import type { Addresses } from '../../kernel/addresses.ts';
import type { AuditLog } from '../../kernel/audit/log.ts';
import type { Events } from '../../kernel/events.ts';
import { defineFeature } from '../../kernel/feature.ts';
import { withoutMasking } from '../../kernel/http/endpoint.ts';
import { OWNER_ID } from '../../kernel/identity/caller.ts';
import type { Members } from '../../kernel/identity/members.ts';
import type { Sessions } from '../../kernel/identity/sessions.ts';
import type { Database } from '../../kernel/store/database.ts';
import type { Vault } from '../../kernel/store/vault.ts';
import { memberEndpoints } from './endpoints.ts';
import { acceptOwnForms, HOME_PATH } from './forms.ts';
import { registerInvitations } from './invitation-routes.ts';
import { Invitations } from './invitations.ts';
import { registerOpenid } from './openid-routes.ts';
import { sessionEndpoints } from './session-endpoints.ts';
import type { MembersSettings } from './settings.ts';
import { registerSignIn } from './sign-in-routes.ts';

interface Dependencies {
  settings: MembersSettings;
  log: Logger;
  database: Database;
  vault: Vault;
  audit: AuditLog;
  addresses: Addresses;
  members: Members;
  sessions: Sessions;
  events: Events;
}

function consoleLine({ members, addresses }: Dependencies, invitations: Invitations): string {
  const owner = members.byId(OWNER_ID);
  if (!owner || members.all().some(({ role, signedInAt }) => role === 'owner' && signedInAt !== null))
    return `Console     ${addresses.publicUrl}${HOME_PATH}`;
  return `Console     ${invitations.create(owner).url}  (sets your password; works once)`;
}

export const membersFeature = defineFeature((deps: Dependencies) => {
  const invitations = new Invitations(deps.database, deps.addresses);

  return {
    endpoints: withoutMasking([...sessionEndpoints(deps), ...memberEndpoints(deps, invitations)]),
    routes(app): void {
      app.register(async (forms) => {
        await acceptOwnForms(forms, deps);
        registerSignIn(forms, deps);
        registerInvitations(forms, deps, invitations);
        registerOpenid(forms, deps, invitations);
      });
    },
    banner: () => [consoleLine(deps, invitations)],
  };
});
