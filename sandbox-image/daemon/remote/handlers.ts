import { BerthError } from '../../protocol/errors.ts';
import type { remoteOperations, remoteStreams } from '../../protocol/remote.ts';
import type { DaemonContext } from '../context.ts';
import type { Handlers, OpenedStream, StreamHandlers } from '../handlers.ts';
import type { ManagedProcess } from '../processes/process.ts';
import type { ProcessTable, Start } from '../processes/table.ts';
import { sendSignal } from '../processes/tree.ts';
import { Attachment } from './attachment.ts';

type Launch = Pick<Start, 'command' | 'cwd' | 'env' | 'name'>;

interface Ending {
  abandon(process: ManagedProcess): void;
  /** Runs once the program has ended, or has failed to start. */
  cleanUp?(): void;
}

export function remoteHandlers(
  context: DaemonContext,
  table: ProcessTable,
): { calls: Handlers<typeof remoteOperations>; streams: StreamHandlers<typeof remoteStreams> } {
  const attached = new Map<string, Attachment>();

  async function attach(launch: Launch, { abandon, cleanUp }: Ending): Promise<OpenedStream<{ id: string }>> {
    const attachment = new Attachment(abandon);
    const start = { ...launch, withInput: true, background: false, observe: attachment.observe };
    const process = await table.start(start).catch((error) => {
      cleanUp?.();
      throw error;
    });
    if (cleanUp) process.onEnd(cleanUp);
    const { id } = process.record;
    return {
      output: { id },
      serve(stream): void {
        attachment.serve(process, stream);
        if (stream.destroyed) return;
        attached.set(id, attachment);
        stream.once('close', () => attached.delete(id));
      },
    };
  }

  return {
    calls: {
      'remote.signal': ({ id, signal }) => {
        if (!attached.has(id)) throw new BerthError('E_NOT_FOUND', 'No command with that id is connected.');
        const { child } = table.find(id);
        if (child) sendSignal(-child.pid, signal);
        return {};
      },
      'remote.hangUp': ({ id }) => {
        attached.get(id)?.hangUp();
        return {};
      },
    },
    streams: {
      'remote.exec': (launch) => attach(launch, { abandon: (process) => void table.stop(process) }),
      'remote.ssh': async ({ name, ...session }) => {
        const { prepareSshServer } = await import('./ssh-server.ts');
        const { command, env, cleanUp } = await prepareSshServer(context, session);
        // Only the server is ended. As on any host, a terminal is hung up, and what was detached runs on.
        const abandon = ({ record }: ManagedProcess): void => void sendSignal(-record.pid, 'SIGTERM');
        return attach({ name, command, env }, { abandon, cleanUp });
      },
    },
  };
}
