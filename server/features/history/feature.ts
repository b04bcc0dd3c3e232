import type { Logger } from 'pino';
import type { Guard } from '../../kernel/access/guard.ts';
import type { AuditLog } from '../../kernel/audit/log.ts';
import type { Events } from '../../kernel/events.ts';
import { defineFeature } from '../../kernel/feature.ts';
import type { Masking } from '../../kernel/masking/masking.ts';
import type { Database } from '../../kernel/store/database.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import type { KeptProcesses } from '../processes/public.ts';
import { AutomaticCheckpoints } from './automatic.ts';
import { historyEndpoints } from './endpoints.ts';
import { History } from './history.ts';
import { Rebuilder } from './rebuild.ts';
import type { HistorySettings } from './settings.ts';
import { historyTools } from './tools/index.ts';
import { describeFilled } from './wording.ts';

interface Dependencies {
  settings: HistorySettings;
  log: Logger;
  database: Database;
  audit: AuditLog;
  workspaces: Workspaces;
  guard: Guard;
  events: Events;
  masking: Masking;
  keptProcesses: KeptProcesses;
}

export const historyFeature = defineFeature((deps: Dependencies) => {
  const history = new History(deps);
  const automatic = new AutomaticCheckpoints(deps, history);
  deps.workspaces.use({
    async fill(workspace, { source, checkpoint, signal }) {
      const { whole, home } = await history.fill(workspace, source, checkpoint, signal);
      // No checkpoint holds system packages, so where there can be some, set-up has to run again.
      const isWhole = whole && !workspace.definition.settings.root;
      return { isWhole, note: describeFilled({ whole, home }, isWhole) };
    },
    // If this fails, the checkpoint before the first change is tried all the same, and reports its failure.
    copied: (workspace, source) => history.begin(workspace, source).catch(() => {}),
    awaitsFirstCall: (workspace, withinMs) => automatic.anticipate(workspace, withinMs),
    deleted: (workspace) => automatic.forget(workspace),
    purged: (id) => history.purge(id),
  });
  return {
    tools: historyTools(history),
    steps: { checkpoint: automatic.step },
    endpoints: historyEndpoints(deps, history, automatic, new Rebuilder(deps, history)),
    describe(workspace): Record<string, unknown> {
      const problem = automatic.problemOf(workspace);
      return problem ? { checkpointProblem: problem.message } : {};
    },
    close(): Promise<void> {
      automatic.close();
      return history.close();
    },
  };
});
