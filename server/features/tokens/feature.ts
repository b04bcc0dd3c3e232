import type { Events } from '../../kernel/events.ts';
import { defineFeature } from '../../kernel/feature.ts';
import type { Members } from '../../kernel/identity/members.ts';
import type { Tokens } from '../../kernel/identity/tokens.ts';
import type { Settings } from '../../kernel/settings/settings.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import { tokenEndpoints } from './endpoints.ts';

interface Dependencies {
  settings: Settings;
  members: Members;
  tokens: Tokens;
  workspaces: Workspaces;
  events: Events;
}

export const tokensFeature = defineFeature((deps: Dependencies) => ({ endpoints: tokenEndpoints(deps) }));
