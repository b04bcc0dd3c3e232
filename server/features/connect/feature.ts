import type { Logger } from 'pino';
import type { Addresses } from '../../kernel/addresses.ts';
import { defineFeature } from '../../kernel/feature.ts';
import type { Tokens } from '../../kernel/identity/tokens.ts';
import type { KeyValueStore } from '../../kernel/store/key-value-store.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import { connectEndpoint } from './endpoint.ts';
import { clientsEndpoint, LatestCalls, latestCallsEndpoint } from './first-run.ts';
import type { ConnectSettings } from './settings.ts';

interface Dependencies {
  settings: ConnectSettings;
  log: Logger;
  keyValues: KeyValueStore;
  addresses: Addresses;
  tokens: Tokens;
  workspaces: Workspaces;
}

export const connectFeature = defineFeature((deps: Dependencies) => {
  const latestCalls = new LatestCalls(deps);
  return {
    step: latestCalls.step,
    endpoints: [clientsEndpoint(), latestCallsEndpoint(latestCalls), connectEndpoint(deps)],
  };
});
