import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import type { Socket } from 'node:net';
import type { Readable } from 'node:stream';
import type { WebSocket } from 'ws';
import { type Api, createApi, type Transport } from '../../../client/api.ts';
import { errnoOf } from '../../../sandbox-image/protocol/errors.ts';
import { type Connection, readReply } from '../../kernel/cli/connection.ts';
import { controlSocketPath } from '../../kernel/store/control-socket.ts';
import { OperatorError } from '../../lib/operator-error.ts';
import { connectToSocket } from '../../lib/unix-socket.ts';
import type { BerthEndpoint } from '../declarations.ts';
import type { Instance } from '../instance.ts';
import type { AppSettings } from '../settings/schema.ts';

/** How often to retry while a server holds the data folder but does not listen yet. Each try waits a second. */
const TRIES_WHILE_STARTING = 30;

/**
 * The command line's connection to the server, as the owner. It uses the running server's control socket. If none runs
 * it opens the data folder itself, so that every command works either way and only one process ever writes.
 */
export class Control implements Connection {
  private settings: AppSettings | undefined;
  private embedded: Promise<Instance> | undefined;

  /** The settings are loaded at the first request, so that commands that make none work without valid ones. */
  constructor(private readonly loadSettings: () => AppSettings) {}

  readonly transport: Transport = async ({ method, url, body }) => readReply(await this.request(method, url, body));

  readonly api: Api<BerthEndpoint> = createApi<BerthEndpoint>(this.transport);

  /** A string body is sent as JSON. */
  async request(method: string, url: string, body?: string | Readable): Promise<IncomingMessage> {
    const socket = await this.connect();
    const headers = typeof body === 'string' ? { 'content-type': 'application/json' } : {};
    const outgoing = request({ method, path: url, headers, createConnection: () => socket });
    if (typeof body === 'object') body.once('error', (error) => outgoing.destroy(error)).pipe(outgoing);
    else outgoing.end(body);
    const [response] = await once(outgoing, 'response');
    return response;
  }

  async webSocket(url: string): Promise<WebSocket> {
    const { WebSocket } = await import('ws');
    const socket = await this.connect();
    return new WebSocket(`ws://berth${url}`, { createConnection: () => socket });
  }

  async close(): Promise<void> {
    await (await this.embedded?.catch(() => undefined))?.close();
  }

  private async connect(): Promise<Socket> {
    this.settings ??= this.loadSettings();
    const { BERTH_DATA_DIR } = this.settings;
    for (let tries = 1; ; tries++) {
      try {
        return await connectToSocket(controlSocketPath(this.settings));
      } catch (error) {
        if (errnoOf(error) === 'EACCES')
          throw new OperatorError(`${BERTH_DATA_DIR} belongs to another user. Run this command as that user.`);
        if (tries > TRIES_WHILE_STARTING)
          throw new OperatorError(
            `A Berth holds ${BERTH_DATA_DIR} but does not answer here. Under Compose, use \`docker compose exec server berth\`. Else restart it.`,
          );
      }
      await this.openUnlessInUse(this.settings);
    }
  }

  private async openUnlessInUse(settings: AppSettings): Promise<void> {
    const [{ openInstance }, { createLogger }, { DataFolderInUse }] = await Promise.all([
      import('../instance.ts'),
      import('../../lib/log/logger.ts'),
      import('../../kernel/store/data-folder.ts'),
    ]);
    this.embedded ??= openInstance(settings, createLogger('error', settings.BERTH_DATA_DIR));
    await this.embedded.catch((error) => {
      this.embedded = undefined;
      if (!(error instanceof DataFolderInUse)) throw error;
    });
  }
}
