import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import type { Socket } from 'node:net';
import type { Duplex, Readable, Writable } from 'node:stream';
import { json } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { BerthError, type ErrorCode } from '../../../../sandbox-image/protocol/errors.ts';
import { OperatorError } from '../../../lib/operator-error.ts';
import { connectToSocket } from '../../../lib/unix-socket.ts';
import {
  type CallerHeaders,
  type InputOf,
  LINK_PROTOCOL,
  type Operation,
  type Outcome,
  RESULT_TRAILER,
} from './protocol.ts';

/** Compose starts the server as soon as the keeper's container runs, which is before the keeper listens. */
const START_PATIENCE_MS = 30_000;
const RETRY_MS = 100;
const LARGEST_TRAILER = 1024 * 1024;

interface Sending {
  body?: Readable;
  signal?: AbortSignal;
  upgrade?: boolean;
}

/** The server's end of the keeper's socket. Every failure leaves here with its cause. */
export class KeeperClient {
  enforcesLimits = true;
  private readonly headers: CallerHeaders;
  private patientUntil = Date.now() + START_PATIENCE_MS;

  constructor(
    private readonly socketPath: string,
    installationId: string,
  ) {
    this.headers = { 'berth-installation': installationId, 'berth-process': randomBytes(8).toString('hex') };
  }

  async ask<Result, Name extends Operation = Operation>(
    name: Name,
    input: InputOf<Name>,
    sending: Sending = {},
  ): Promise<Result> {
    const outcome = await this.exchange(name, input, sending, (reply) => json(reply));
    return this.resultOf(outcome as Outcome<Result>);
  }

  /** Writes the reply's body to `output`, and ends that. */
  async download<Result>(input: InputOf<'export'>, output: Writable, signal: AbortSignal): Promise<Result> {
    let outputError: Error | undefined;
    output.once('error', (error) => {
      outputError = error;
    });
    const outcome = await this.exchange('export', input, { signal }, async (reply) => {
      if (reply.statusCode !== 200) return json(reply).finally(() => output.end());
      await pipeline(reply, output);
      return JSON.parse(Buffer.from(reply.trailers[RESULT_TRAILER] ?? '', 'base64').toString());
    }).catch((error) => {
      output.destroy();
      throw outputError ?? error;
    });
    return this.resultOf(outcome as Outcome<Result>);
  }

  async link(input: InputOf<'connect'>): Promise<Duplex> {
    const outcome = await this.exchange('connect', input, { upgrade: true }, async (reply) =>
      reply.statusCode === 101 ? { result: reply.socket } : json(reply),
    );
    return this.resultOf(outcome as Outcome<Duplex>);
  }

  private async exchange(
    name: Operation,
    input: object,
    { body, signal, upgrade }: Sending,
    read: (reply: IncomingMessage) => Promise<unknown>,
  ): Promise<unknown> {
    let bodyError: Error | undefined;
    body?.once('error', (error) => {
      bodyError = new OperatorError(`An archive could not be unpacked: ${error.message}`);
    });
    try {
      const socket = await this.connect();
      const sent = request({
        method: 'POST',
        path: `/${name}?${encodeURIComponent(JSON.stringify(input))}`,
        headers: { ...this.headers, ...(upgrade && { connection: 'upgrade', upgrade: LINK_PROTOCOL }) },
        createConnection: () => socket,
        maxHeaderSize: LARGEST_TRAILER,
        signal,
      });
      sent.on('error', () => {});
      sent.once('upgrade', (reply: IncomingMessage, _socket, head: Buffer) => {
        socket.on('error', () => {});
        if (head.length > 0) socket.unshift(head);
        sent.emit('response', reply);
      });
      const replied = once(sent, 'response');
      if (body) pipeline(body, sent).catch((error) => sent.destroy(error));
      else sent.end();
      const [reply] = (await replied) as [IncomingMessage];
      return await read(reply).finally(() => reply.statusCode === 101 || socket.destroy());
    } catch (error) {
      signal?.throwIfAborted();
      throw (
        bodyError ??
        new BerthError(
          'E_WORKSPACE_UNAVAILABLE',
          'The keeper, which runs the containers, is not answering. Files are safe, and calls work again as soon as it is back. The operator can look at `docker compose logs keeper`.',
          { cause: error },
        )
      );
    }
  }

  private async connect(): Promise<Socket> {
    for (;;) {
      try {
        const socket = await connectToSocket(this.socketPath);
        this.patientUntil = 0;
        return socket;
      } catch (error) {
        if (Date.now() > this.patientUntil) throw error;
        await sleep(RETRY_MS);
      }
    }
  }

  private resultOf<Result>({ result, error, enforcesLimits }: Outcome<Result>): Result {
    this.enforcesLimits = enforcesLimits ?? this.enforcesLimits;
    if (!error) return result as Result;
    throw error.code ? new BerthError(error.code as ErrorCode, error.message) : new OperatorError(error.message);
  }
}
