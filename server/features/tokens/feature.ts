import type { Guard } from '../../kernel/access/guard.ts';
import type { Events } from '../../kernel/events.ts';
import { defineFeature } from '../../kernel/feature.ts';
import { withoutMasking } from '../../kernel/http/endpoint.ts';
import type { Members } from '../../kernel/identity/members.ts';
import type { Tokens } from '../../kernel/identity/tokens.ts';
import type { Settings } from '../../kernel/settings/settings.ts';
import { tokenEndpoints } from './endpoints.ts';

interface Dependencies {
  settings: Settings;
  members: Members;
  tokens: Tokens;
  guard: Guard;
  events: Events;
}

export const tokensFeature = defineFeature((deps: Dependencies) => ({
  endpoints: withoutMasking(tokenEndpoints(deps)),
}));
