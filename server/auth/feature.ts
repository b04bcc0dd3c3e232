import type { Core } from '../core.ts';
import type { Feature } from '../feature.ts';
import { OWNER_ID } from './caller.ts';
import { oauthFeature } from './oauth/feature.ts';
import { memberEndpoints, sessionEndpoints } from './people/endpoints.ts';
import { acceptOwnForms, HOME_PATH } from './people/forms.ts';
import { registerInvitations } from './people/invitation-routes.ts';
import { Invitations } from './people/invitations.ts';
import { registerOpenid } from './people/openid-routes.ts';
import { registerSignIn } from './people/sign-in-routes.ts';
import { tokenEndpoints } from './token-endpoints.ts';

function consoleLine({ members, addresses }: Core, invitations: Invitations): string {
  const owner = members.byId(OWNER_ID);
  if (!owner || members.all().some(({ role, signedInAt }) => role === 'owner' && signedInAt !== null))
    return `Console     ${addresses.publicUrl}${HOME_PATH}`;
  return `Console     ${invitations.create(owner).url}  (sets your password; works once)`;
}

export function authFeature(core: Core): Feature {
  const invitations = new Invitations(core.database, core.addresses);
  const oauth = oauthFeature(core);
  return {
    endpoints: [...sessionEndpoints(core), ...memberEndpoints(core, invitations), ...tokenEndpoints(core)],
    routes(app): void {
      app.register(async (forms) => {
        await acceptOwnForms(forms, core);
        registerSignIn(forms, core);
        registerInvitations(forms, core, invitations);
        registerOpenid(forms, core, invitations);
      });
      app.register(async (scope) => oauth.routes?.(scope));
    },
    banner: () => [consoleLine(core, invitations), ...(oauth.banner?.() ?? [])],
  };
}
