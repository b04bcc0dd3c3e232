import type { Logger } from 'pino';
import type { AuditLog } from '../../kernel/audit/log.ts';
import type { Events } from '../../kernel/events.ts';
import { defineFeature } from '../../kernel/feature.ts';
import type { Database } from '../../kernel/store/database.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import type { GitReaders } from '../git/public.ts';
import type { Preparation, SetupSteps } from '../workspaces/public.ts';
import { Builder } from './builds/builder.ts';
import { Builds } from './builds/builds.ts';
import { BuildRecords } from './builds/records.ts';
import { templateEndpoints } from './endpoints.ts';
import { HandOver } from './hand-over.ts';
import { Pool } from './pool.ts';
import { SavedTemplates } from './saved/store.ts';
import type { TemplatesSettings } from './settings.ts';
import { Spares } from './spares.ts';

/** Changes are reviewed as they happen. This is for what falls due, and for what has failed. */
const REVIEW_MS = 5000;

interface Dependencies {
  settings: TemplatesSettings;
  log: Logger;
  database: Database;
  audit: AuditLog;
  events: Events;
  workspaces: Workspaces;
  setupSteps: SetupSteps;
  preparation: Preparation;
  gitReaders: GitReaders;
}

/** Templates that owners make, and those that are prepared ahead of time. */
export const templatesFeature = defineFeature((deps: Dependencies) => {
  const saved = new SavedTemplates(deps);
  const spares = new Spares(deps);
  const records = new BuildRecords(deps.database);
  const builder = new Builder({ ...deps, spares, records });
  const builds = new Builds({ ...deps, spares, records, builder });
  const pool = new Pool({ ...deps, spares, builds });
  const services = { ...deps, saved, spares, records, builder, builds, pool };
  const handOver = new HandOver(services);
  let timer: NodeJS.Timeout | undefined;

  deps.preparation.use((name, input) => handOver.offer(name, input));
  builds.on('reviewed', () => pool.review());
  deps.events.on('configuration.changed', () => {
    saved.followConfiguration();
    builds.review();
  });

  return {
    endpoints: templateEndpoints(services),
    async start(): Promise<void> {
      // An engine that is down must not keep the server from starting.
      await spares.dropLost().catch((err) => deps.log.warn({ err }, "The templates' builds could not be checked"));
      builds.start();
      timer = setInterval(() => builds.review(), REVIEW_MS).unref();
    },
    async close(): Promise<void> {
      clearInterval(timer);
      await Promise.all([builds.close(), pool.close()]);
    },
  };
});
