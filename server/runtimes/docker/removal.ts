import type { ContainerInspectInfo } from 'dockerode';
import { LABELS } from './containers.ts';
import { type Engine, ignoreStatus } from './engine.ts';
import type { SystemFiles } from './system.ts';

/** A container with root goes only once its system files are saved. */
export async function removeWorkspaceContainer(
  engine: Engine,
  system: SystemFiles,
  { Id, Config, State }: ContainerInspectInfo,
): Promise<void> {
  const container = await engine.ask(async (docker) => docker.getContainer(Id));
  const hasRun = !['created', 'removing', 'dead'].includes(State.Status);
  if (Config.Labels[LABELS.root] && hasRun) await system.saveAndStop(container, State.Running);
  await engine.ask(() =>
    container.remove({ force: true, v: true }).catch(async (error) => {
      // A conflict means that someone else is removing it.
      ignoreStatus(404, 409)(error);
      await container.wait({ condition: 'removed' }).catch(ignoreStatus(404));
    }),
  );
}
