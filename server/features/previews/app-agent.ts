import { Agent, type ClientRequestArgs } from 'node:http';
import type { Duplex } from 'node:stream';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import type { ListeningPort } from '../../../sandbox-image/protocol/ports.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import { AppSocket } from './app-socket.ts';
import type { Preview } from './records.ts';

/** Under the 5 s after which Node's servers close an idle connection. */
const IDLE_MS = 4000;
/**
 * Further requests wait. This bounds the memory held for stalled readers, since each connection buffers one window of
 * the link.
 */
const MAX_CONNECTIONS = 128;

export function requireManaged({ processId, program, port }: ListeningPort): void {
  if (processId !== null) return;
  throw new BerthError(
    'E_DENIED',
    `Port ${port} belongs to ${program}, which no command of this workspace started. allow_unmanaged: true shares it anyway.`,
  );
}

/** A pool of connections to one preview's app, each a stream on the workspace's link. */
export class AppAgent extends Agent {
  private readonly idleTimers = new WeakMap<Duplex, NodeJS.Timeout>();

  constructor(
    private readonly workspace: Workspace,
    private readonly preview: Preview,
  ) {
    super({ keepAlive: true, maxSockets: MAX_CONNECTIONS });
  }

  override createConnection(
    _options: ClientRequestArgs,
    done?: (error: Error | null, stream: Duplex) => void,
  ): undefined {
    this.dial().then(
      (stream) => done?.(null, stream),
      (error) => done?.(error, undefined as never),
    );
  }

  override keepSocketAlive(stream: Duplex): boolean {
    this.idleTimers.set(stream, setTimeout(() => stream.destroy(), IDLE_MS).unref());
    return true;
  }

  override reuseSocket(stream: Duplex): void {
    clearTimeout(this.idleTimers.get(stream));
  }

  private async dial(): Promise<Duplex> {
    const { output, stream } = await this.workspace.open('ports.dial', { port: this.preview.port });
    const hangUp = (): Promise<unknown> => this.workspace.call('ports.hangUp', { connection: output.connection });
    const socket = new AppSocket(stream, hangUp);
    try {
      if (!this.preview.allowUnmanaged) requireManaged(output);
      return socket;
    } catch (error) {
      socket.destroy();
      throw error;
    }
  }
}
