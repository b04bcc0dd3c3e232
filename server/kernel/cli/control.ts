import { once } from 'node:events';
import { type IncomingMessage, type OutgoingHttpHeaders, request } from 'node:http';
import type { Socket } from 'node:net';
import type { Readable } from 'node:stream';
import { json } from 'node:stream/consumers';
import { BerthError, type ErrorCode, errnoOf } from '../../../sandbox-image/protocol/errors.ts';
import type { Instance } from '../../app/instance.ts';
import type { AppSettings } from '../../app/settings/schema.ts';
import { OperatorError } from '../../lib/operator-error.ts';
import { connectToSocket } from '../../lib/unix-socket.ts';
import type { Settings } from '../settings/settings.ts';
import { controlSocketPath } from '../store/control-socket.ts';

/** How often to find the data folder taken by a server that is not listening yet. Each try waits a second. */
const TRIES_WHILE_STARTING = 30;

/**
 * The command line's way to the API, as the owner. It uses the running server, and where none runs it opens the data
 * folder itself, so that every command works either way and only one process ever writes.
 */
export class Control {
  private embedded: Promise<Instance> | undefined;

  constructor(readonly settings: Settings) {}

  /** Calls an endpoint, and throws its error. */
  async api<Reply>(method: string, path: string, body?: unknown): Promise<Reply> {
    const headers = body === undefined ? {} : { 'content-type': 'application/json' };
    return readReply(await this.request(method, path, headers, JSON.stringify(body)));
  }

  async request(
    method: string,
    path: string,
    headers: OutgoingHttpHeaders = {},
    body?: string | Readable,
  ): Promise<IncomingMessage> {
    const socket = await this.connect();
    const outgoing = request({ method, path, headers, createConnection: () => socket });
    if (typeof body === 'object') body.once('error', (error) => outgoing.destroy(error)).pipe(outgoing);
    else outgoing.end(body);
    const [response] = await once(outgoing, 'response');
    return response;
  }

  async connect(): Promise<Socket> {
    const { BERTH_DATA_DIR } = this.settings;
    for (let tries = 1; ; tries++) {
      try {
        return await connectToSocket(controlSocketPath(BERTH_DATA_DIR));
      } catch (error) {
        if (errnoOf(error) === 'EACCES')
          throw new OperatorError(`${BERTH_DATA_DIR} belongs to another user. Run this command as that user.`);
        if (tries > TRIES_WHILE_STARTING)
          throw new OperatorError(`A Berth holds ${BERTH_DATA_DIR} but does not answer. Restart it.`);
      }
      await this.openUnlessTaken();
    }
  }

  async close(): Promise<void> {
    await (await this.embedded?.catch(() => undefined))?.close();
  }

  private async openUnlessTaken(): Promise<void> {
    const [{ openInstance }, { createLogger }, { DataFolderInUse }] = await Promise.all([
      import('../../app/instance.ts'),
      import('../../lib/log/logger.ts'),
      import('../store/data-folder.ts'),
    ]);
    this.embedded ??= openInstance(this.settings as AppSettings, createLogger('error', this.settings.BERTH_DATA_DIR));
    await this.embedded.catch((error) => {
      this.embedded = undefined;
      if (!(error instanceof DataFolderInUse)) throw error;
    });
  }
}

export async function readReply<Reply>(response: IncomingMessage): Promise<Reply> {
  const reply = await json(response);
  if ((response.statusCode ?? 500) < 400) return reply as Reply;
  const { code, message, error } = reply as { code: ErrorCode; message?: string; error?: { message: string } };
  throw new BerthError(code ?? 'E_INTERNAL', message ?? error?.message ?? 'The server refused.');
}

export async function withControl<Result>(use: (control: Control) => Promise<Result>): Promise<Result> {
  const { loadSettings } = await import('../../app/settings/load.ts');
  const control = new Control(loadSettings());
  try {
    return await use(control);
  } finally {
    await control.close();
  }
}

/** For a command that is a single API call. */
export function callApi<Reply>(method: string, path: string, body?: unknown): Promise<Reply> {
  return withControl((control) => control.api<Reply>(method, path, body));
}
