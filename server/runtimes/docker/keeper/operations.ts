import type { Readable, Writable } from 'node:stream';
import { BerthError } from '../../../../sandbox-image/protocol/errors.ts';
import type { StorageImport } from '../../../kernel/workspaces/storage.ts';
import type { Mutex } from '../../../lib/mutex.ts';
import { OperatorError } from '../../../lib/operator-error.ts';
import type { Project } from './project.ts';
import type { InputOf, Operation } from './protocol.ts';
import type { Session } from './session.ts';

export interface Exchange {
  session: Session;
  body: Readable;
  /** Begins a reply that is a stream. */
  output(): Writable;
  /** Aborts when the server hangs up. */
  signal: AbortSignal;
}

export type Operations = { [Name in Operation]: (input: InputOf<Name>, exchange: Exchange) => Promise<unknown> };

function importOf({ importing }: Session): StorageImport {
  if (importing) return importing;
  throw new OperatorError('The keeper was restarted during the restore, and nothing was changed. Run it again.');
}

/** These move or empty the folders above every mount's source, so nothing else may run beside them. */
export const EXCLUSIVE: Operation[] = ['import-commit', 'remove-all'];

/** `mutex` is by workspace id: a stop that one server began may still be saving when the next one starts the workspace. */
export function keeperOperations(project: Project, mutex: Mutex): Operations {
  return {
    start: (spec, { session }) => mutex.run(spec.id, async () => session.runtime.start(session.spec(spec))),
    connect: (spec, { session }) => mutex.run(spec.id, async () => session.runtime.connect(session.spec(spec))),
    stop: ({ id }, { session }) => mutex.run(id, () => session.runtime.stop(id)),
    running: (_input, { session }) => session.runtime.running(),
    usage: async (_input, { session }) => [...(await session.runtime.usage())],
    check: async ({ name }, { session, signal }) => {
      const check = session.runtime.checks().find((each) => each.name === name);
      if (!check) throw new BerthError('E_INVALID_ARGUMENT', 'The keeper has no such check.');
      return check.run(signal);
    },
    uninstall: (_input, { session }) => session.runtime.uninstall(),
    list: (_input, { session }) => session.runtime.storage.list(),
    measure: (workspace, { session, signal }) => session.runtime.storage.measure(session.storage(workspace), signal),
    copy: ({ from, to, withoutInHome }, { session, signal }) =>
      mutex.run(to, async () =>
        session.runtime.storage.copy(session.storage(from), { id: to }, { withoutInHome, signal }),
      ),
    export: ({ part, ...workspace }, { session, output, signal }) =>
      session.runtime.storage.export({ ...session.storage(workspace), part }, output(), signal),
    'import-begin': async (_input, { session }) => {
      session.importing = await session.runtime.storage.beginImport();
    },
    'import-add': (part, { session, body }) => importOf(session).add(part, body),
    'import-commit': async ({ keepAs }, { session }) => {
      await project.removeWorkspaces();
      await importOf(session).commit(keepAs);
    },
    'import-discard': (_input, { session }) => importOf(session).discard(),
    remove: ({ id }, { session }) => mutex.run(id, () => session.runtime.storage.remove(id)),
    'remove-all': async (_input, { session }) => {
      await project.removeWorkspaces();
      await session.runtime.storage.removeAll();
    },
  };
}
