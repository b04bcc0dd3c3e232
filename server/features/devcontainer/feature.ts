import { defineFeature } from '../../kernel/feature.ts';
import type { Database } from '../../kernel/store/database.ts';
import type { SetupSteps } from '../workspaces/public.ts';
import { DevcontainerRecords } from './records.ts';
import { runAtStart } from './start.ts';
import { type Dependencies, DevcontainerSteps } from './steps.ts';

export const devcontainerFeature = defineFeature(
  (deps: Dependencies & { database: Database; setupSteps: SetupSteps }) => {
    const records = new DevcontainerRecords(deps.database);
    const steps = new DevcontainerSteps(deps, records);
    for (const stage of ['configure', 'install', 'start'] as const)
      deps.setupSteps.add({ stage, run: (setup) => steps[stage](setup) });

    deps.workspaces.use({
      // A fork's own set-up puts its commands to the policy, so it inherits none.
      forked(fork, source): void {
        if (records.onStart(source.id)) records.save(fork.id, []);
      },
      async ready(workspace, link): Promise<void> {
        const commands = records.onStart(workspace.id) ?? [];
        const rulings = await Promise.all(commands.map(({ command }) => deps.commandPolicy.ruling(workspace, command)));
        if (rulings.every(({ tier }) => tier !== 'deny')) await runAtStart(link, commands);
      },
      purged: (id) => records.forget(id),
    });
    return {};
  },
);
