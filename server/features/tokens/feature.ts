import type { Guard } from '../../kernel/access/guard.ts';
import type { AuditLog } from '../../kernel/audit/log.ts';
import type { Events } from '../../kernel/events.ts';
import { defineFeature } from '../../kernel/feature.ts';
import { withoutMasking } from '../../kernel/http/endpoint.ts';
import type { Members } from '../../kernel/identity/members.ts';
import type { Tokens } from '../../kernel/identity/tokens.ts';
import type { Settings } from '../../kernel/settings/settings.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import { tokenEndpoints } from './endpoints.ts';
import { bindOlderScopes } from './older-scopes.ts';

interface Dependencies {
  settings: Settings;
  audit: AuditLog;
  workspaces: Workspaces;
  members: Members;
  tokens: Tokens;
  guard: Guard;
  events: Events;
}

export const tokensFeature = defineFeature((deps: Dependencies) => {
  bindOlderScopes(deps);
  return { endpoints: withoutMasking(tokenEndpoints(deps)) };
});
