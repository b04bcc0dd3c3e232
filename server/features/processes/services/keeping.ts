import { BerthError } from '../../../../sandbox-image/protocol/errors.ts';
import type { ProcessReading } from '../../../../sandbox-image/protocol/processes.ts';
import { MAX_SERVICES, type ServiceDefinition } from '../../../../sandbox-image/protocol/services.ts';
import type { Workspace } from '../../../kernel/workspaces/workspace.ts';
import { Mutex } from '../../../lib/mutex.ts';
import type { Services } from './services.ts';
import type { KeptProcess, ServiceStore } from './store.ts';

const FIRST_RANDOM_PORT = 32_768;

type Wanted = Omit<KeptProcess, 'id'>;

/** Makes a service of a process that an agent starts. */
export class Keeping {
  private readonly mutex = new Mutex();

  constructor(
    private readonly store: ServiceStore,
    private readonly services: Services,
  ) {}

  /**
   * Replaces the service of the same name, or without one, of the same command. What has ended by the time that `start`
   * returns is not kept, so that a mistyped command does not run for ever.
   */
  keep(workspace: Workspace, wanted: Wanted, start: () => Promise<ProcessReading>): Promise<ProcessReading> {
    const { store, services } = this;
    return this.mutex.run(`${workspace.id} ${identityOf(wanted)}`, async () => {
      // An older daemon refuses this before anything has started.
      const { services: known } = await workspace.call('services.watch', {});
      const earlier = store.of(workspace).find((each) => identityOf(each) === identityOf(wanted));
      this.requireRoom(workspace, earlier);
      if (earlier) {
        if (known.some(({ id }) => id === earlier.id)) await workspace.call('processes.stop', { id: earlier.id });
        services.forget(workspace, earlier.id);
      }
      const reading = await start();
      if (!(await isAlive(workspace, reading))) return reading;
      this.requireRoom(workspace);
      store.add(workspace, { ...wanted, id: reading.id, ...signsOfReadiness(wanted, reading) });
      await services.send(workspace);
      return { ...reading, kept: { restarts: 0, isFailing: false } };
    });
  }

  private requireRoom(workspace: Workspace, replaced?: ServiceDefinition): void {
    if (this.store.kept(workspace).filter(({ id }) => id !== replaced?.id).length < MAX_SERVICES) return;
    throw new BerthError(
      'E_BUSY',
      `${MAX_SERVICES} processes are kept here, which is the limit. stop_background_process ends one.`,
    );
  }
}

/** Only what came true in the first run, because a sign that never comes would hold up every later start. */
function signsOfReadiness(
  { pattern, port }: Wanted,
  { waitResult, ports }: ProcessReading,
): Pick<Wanted, 'pattern' | 'port'> {
  const fixedPort = ports.find((each) => each < FIRST_RANDOM_PORT);
  return waitResult === 'met' ? { pattern, port: port ?? fixedPort } : { pattern: undefined, port: fixedPort };
}

function identityOf({ name, command, cwd }: Omit<ServiceDefinition, 'id'>): string {
  return JSON.stringify(name?.trim() || [command, cwd]);
}

/** A command such as `pg_ctl start` succeeds at once, and leaves its server running. */
async function isAlive(workspace: Workspace, { id, status, exitCode }: ProcessReading): Promise<boolean> {
  if (exitCode !== 0) return status === 'running';
  const { processes } = await workspace.call('processes.list', {});
  return processes.some((each) => each.id === id && each.childrenRunning);
}
