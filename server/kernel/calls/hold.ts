import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import type { Guard } from '../access/guard.ts';
import { requireInScope } from '../access/rights.ts';
import type { Events } from '../events.ts';
import type { Credentials } from '../identity/credentials.ts';
import type { Call } from './call.ts';
import type { Catalog } from './catalog.ts';
import type { Tasks } from './tasks.ts';

interface Dependencies {
  credentials: Credentials;
  guard: Guard;
  catalog: Catalog;
  tasks: Tasks;
  events: Events;
}

/** Keeps a call waiting for a person. The wait ends early if the call is cancelled, or its caller loses the right to make it. */
export async function holdCall(
  deps: Dependencies,
  call: Call,
  wait: (signal: AbortSignal) => Promise<void>,
): Promise<void> {
  const { events, guard, tasks } = deps;
  const { task } = call;
  task.signal.throwIfAborted();
  call.logStart();
  const ending = new AbortController();
  const cancel = (): void => ending.abort(task.signal.reason);
  task.signal.addEventListener('abort', cancel);
  const stopWatching = guard.watch({
    isAuthorized: () => requireAccess(deps, call),
    end: (reason) => ending.abort(reason),
  });
  try {
    await tasks.hold(task, async () => {
      const waiting = wait(ending.signal);
      events.emit('call.updated', call);
      await waiting;
      requireAccess(deps, call);
    });
  } catch (error) {
    throw ending.signal.aborted ? ending.signal.reason : error;
  } finally {
    task.signal.removeEventListener('abort', cancel);
    stopWatching();
  }
  task.status = 'running';
  task.progress = undefined;
  events.emit('call.updated', call);
}

function requireAccess({ credentials, catalog, guard }: Dependencies, { caller, tool, input, place }: Call): true {
  const current = credentials.current(caller);
  if (!current) throw new BerthError('E_DENIED', 'The token ended while this call waited, so it did not run.');
  if (credentials.wasRotated(caller))
    throw new BerthError('E_DENIED', 'The token was rotated while this call waited, so it did not run. Make it again.');
  catalog.find(current, tool.name);
  if (tool.creates) requireInScope(current, tool.creates(input));
  if (place && guard.workspaceFor(current, place.name) !== place)
    throw new BerthError('E_NOT_FOUND', 'The workspace was deleted while this call waited, so it did not run.');
  return true;
}
