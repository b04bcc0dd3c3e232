import type { Logger } from 'pino';
import type { Guard } from '../../kernel/access/guard.ts';
import type { Addresses } from '../../kernel/addresses.ts';
import type { Events } from '../../kernel/events.ts';
import { defineFeature } from '../../kernel/feature.ts';
import { withoutMasking } from '../../kernel/http/endpoint.ts';
import type { Tokens } from '../../kernel/identity/tokens.ts';
import type { KeyValueStore } from '../../kernel/store/key-value-store.ts';
import { clientsEndpoint, connectEndpoint } from './endpoints.ts';
import { LatestCalls, latestCallsEndpoint } from './latest-calls.ts';
import type { ConnectSettings } from './settings.ts';

interface Dependencies {
  settings: ConnectSettings;
  log: Logger;
  keyValues: KeyValueStore;
  addresses: Addresses;
  tokens: Tokens;
  guard: Guard;
  events: Events;
}

export const connectFeature = defineFeature((deps: Dependencies) => {
  const latestCalls = new LatestCalls(deps);
  return {
    endpoints: withoutMasking([clientsEndpoint(), latestCallsEndpoint(latestCalls), connectEndpoint(deps)]),
  };
});
