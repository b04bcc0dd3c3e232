import type { Core } from '../../app/kernel.ts';
import type { Feature } from '../../kernel/feature.ts';
import { OWNER_ID } from '../../kernel/identity/caller.ts';
import { oauthFeature } from '../oauth/feature.ts';
import { tokenEndpoints } from '../tokens/endpoints.ts';
import { memberEndpoints, sessionEndpoints } from './endpoints.ts';
import { acceptOwnForms, HOME_PATH } from './forms.ts';
import { registerInvitations } from './invitation-routes.ts';
import { Invitations } from './invitations.ts';
import { registerOpenid } from './openid-routes.ts';
import { registerSignIn } from './sign-in-routes.ts';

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
