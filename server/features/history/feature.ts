import type { Core } from '../../app/kernel.ts';
import type { Feature } from '../../kernel/feature.ts';
import { AutomaticCheckpoints } from './automatic.ts';
import { historyEndpoints } from './endpoints.ts';
import { History } from './history.ts';
import { historyTools } from './tools/index.ts';

export function historyFeature(core: Core): Feature {
  const history = new History(core);
  const automatic = new AutomaticCheckpoints(core, history);
  core.workspaces.use({
    fill: (workspace, { source, checkpoint, signal }) => history.fill(workspace, source, checkpoint, signal),
    deleted: (workspace) => automatic.forget(workspace),
    purged: (id) => history.purge(id),
  });
  return {
    tools: historyTools(history),
    step: automatic.step,
    endpoints: historyEndpoints(core, history, automatic),
    describe(workspace): Record<string, unknown> {
      const problem = automatic.problemOf(workspace);
      return problem ? { checkpointProblem: problem.message } : {};
    },
    close(): Promise<void> {
      automatic.close();
      return history.close();
    },
  };
}
