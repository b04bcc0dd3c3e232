import type { Logger } from 'pino';
import type { Guard } from '../../kernel/access/guard.ts';
import type { Events } from '../../kernel/events.ts';
import { defineFeature } from '../../kernel/feature.ts';
import type { Credentials } from '../../kernel/identity/credentials.ts';
import type { Masking } from '../../kernel/masking/masking.ts';
import type { Database } from '../../kernel/store/database.ts';
import type { Vault } from '../../kernel/store/vault.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import { processEndpoints } from './endpoints.ts';
import { registerLogRoute } from './log-route.ts';
import type { KeptProcesses } from './public.ts';
import { Failures } from './services/failures.ts';
import { Keeping } from './services/keeping.ts';
import { Services } from './services/services.ts';
import { ServiceStore } from './services/store.ts';
import { processTools } from './tools/index.ts';

interface Dependencies {
  log: Logger;
  database: Database;
  vault: Vault;
  events: Events;
  masking: Masking;
  workspaces: Workspaces;
  guard: Guard;
  credentials: Credentials;
}

export const processesFeature = defineFeature((deps: Dependencies) => {
  const store = new ServiceStore(deps);
  const services = new Services(deps, store, new Failures(deps));
  const inWords = (workspace: Workspace): string[] =>
    services.list(workspace).map(({ id, name, isFailing }) => `${name} (${id}${isFailing ? ', keeps crashing' : ''})`);
  deps.events.on('access.changed', () => services.checkAccess());
  deps.workspaces.use({
    ...services.hooks,
    async summarize(workspace): Promise<{ fields: object; text: string }> {
      const all = inWords(workspace);
      if (all.length === 0) return { fields: {}, text: '' };
      return {
        fields: { services: all },
        text: `These services were started, and are kept running: ${all.join(', ')}.`,
      };
    },
  });
  return {
    provides: { keptProcesses: services as KeptProcesses },
    tools: processTools(services, new Keeping(store, services)),
    endpoints: processEndpoints(deps, services),
    routes: (app) => registerLogRoute(app, deps),
    describe: (workspace) => (services.has(workspace) ? { services: inWords(workspace) } : {}),
    start: () => services.start(),
    close: () => services.close(),
  };
});
