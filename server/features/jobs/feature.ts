import { defineFeature } from '../../kernel/feature.ts';
import type { Credentials } from '../../kernel/identity/credentials.ts';
import type { Database } from '../../kernel/store/database.ts';
import type { Vault } from '../../kernel/store/vault.ts';
import type { CommandPolicy } from '../policy/public.ts';
import { jobEndpoints } from './endpoints.ts';
import { Jobs } from './jobs.ts';
import { RunStore } from './run-store.ts';
import { Runner, type RunnerServices } from './runner.ts';
import { Scheduler } from './scheduler.ts';
import { JobStore } from './store.ts';
import { jobTools } from './tools.ts';
import { registerTriggerRoute } from './trigger-route.ts';
import { Views } from './views.ts';

interface Dependencies extends Omit<RunnerServices, 'store' | 'runs'> {
  database: Database;
  vault: Vault;
  credentials: Credentials;
  commandPolicy: CommandPolicy;
}

export const jobsFeature = defineFeature((deps: Dependencies) => {
  const store = new JobStore(deps.database, deps.vault);
  const services = { ...deps, store, runs: new RunStore(deps.database) };
  const runner = new Runner(services);
  const scheduler = new Scheduler(services, runner);
  const jobs = new Jobs(services, runner, scheduler);
  const views = new Views(services, runner);
  deps.workspaces.use({ purged: (id) => store.forget(id) });
  return {
    tools: jobTools(services, jobs, views),
    endpoints: jobEndpoints(services, jobs, runner, views),
    routes: (app) => registerTriggerRoute(app, services, runner),
    describe({ id }): { jobs?: string[] } {
      const names = store.inWorkspace(id).map(({ name }) => name);
      return names.length > 0 ? { jobs: names } : {};
    },
    start(): void {
      runner.open();
      scheduler.open();
    },
    close(): Promise<void> {
      scheduler.close();
      return runner.close();
    },
  };
});
