import type { Core } from '../core.ts';
import type { Feature } from '../feature.ts';
import { OWNER_ID } from './caller.ts';
import { memberEndpoints, sessionEndpoints } from './people/endpoints.ts';
import { acceptOwnForms, HOME_PATH } from './people/forms.ts';
import { registerInvitations } from './people/invitation-routes.ts';
import { Invitations } from './people/invitations.ts';
import { registerSignIn } from './people/sign-in-routes.ts';
import { tokenEndpoints } from './token-endpoints.ts';

export function authFeature(core: Core): Feature {
  const { members, addresses, database } = core;
  const invitations = new Invitations(database, addresses);
  return {
    endpoints: [...sessionEndpoints(core), ...memberEndpoints(core, invitations), ...tokenEndpoints(core)],
    routes(app): void {
      app.register(async (forms) => {
        await acceptOwnForms(forms, core);
        registerSignIn(forms, core);
        registerInvitations(forms, core, invitations);
      });
    },
    banner(): string[] {
      const owner = members.byId(OWNER_ID);
      if (!owner || members.all().some(({ role, signedInAt }) => role === 'owner' && signedInAt !== null))
        return [`Console     ${addresses.publicUrl}${HOME_PATH}`];
      return [`Console     ${invitations.create(owner).url}  (sets your password; works once)`];
    },
  };
}
