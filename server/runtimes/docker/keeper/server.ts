import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { type Duplex, PassThrough, pipeline, type Writable } from 'node:stream';
import { BerthError, isDiskFull } from '../../../../sandbox-image/protocol/errors.ts';
import type { Mutex } from '../../../lib/mutex.ts';
import { OperatorError } from '../../../lib/operator-error.ts';
import { EXCLUSIVE, type Exchange, keeperOperations, type Operations } from './operations.ts';
import { callerHeaders, INPUTS, LINK_PROTOCOL, type Operation, type Outcome, RESULT_TRAILER } from './protocol.ts';
import { type KeeperDependencies, openSession, type Session } from './session.ts';

const KEPT_SESSIONS = 16;

/** The keeper's end of its socket. It takes the server for an attacker. */
export class KeeperServer {
  readonly http: Server;
  private readonly operations: Operations;
  /** The one that was used longest ago comes first. */
  private readonly sessions = new Map<string, Promise<Session>>();
  private readonly underWay = new Set<{ name: Operation }>();

  constructor(
    private readonly deps: KeeperDependencies,
    mutex: Mutex,
  ) {
    this.operations = keeperOperations(deps.project, mutex);
    // An archive may take hours to arrive.
    this.http = createServer({ requestTimeout: 0 }, (request, response) => void this.answer(request, response));
    this.http.on('upgrade', (request, socket) => void this.link(request, socket));
  }

  private async answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const hungUp = new AbortController();
    response.once('close', () => response.writableFinished || hungUp.abort());
    let streamed: Writable | undefined;
    function output(): Writable {
      response.writeHead(200, { trailer: RESULT_TRAILER });
      const stream = new PassThrough();
      stream.on('error', () => {}).pipe(response, { end: false });
      hungUp.signal.addEventListener('abort', () => stream.destroy());
      streamed = stream;
      return stream;
    }
    const outcome = await this.perform(request, false, { body: request, output, signal: hungUp.signal });
    const text = JSON.stringify(outcome);
    if (streamed) {
      const stream = streamed as PassThrough;
      if (!stream.readableEnded && !stream.destroyed) await new Promise((done) => stream.once('close', done).end());
      response.addTrailers({ [RESULT_TRAILER]: Buffer.from(text).toString('base64') });
      response.end();
    } else {
      // An archive that was refused is read to its end, so that its sender gets the reason and not a broken pipe.
      if (!request.complete && !request.destroyed) await new Promise((done) => request.once('close', done).resume());
      response.writeHead(outcome.error ? 400 : 200).end(text);
    }
  }

  private async link(request: IncomingMessage, socket: Duplex): Promise<void> {
    socket.on('error', () => {});
    const unused = { body: request, output: (): Writable => socket, signal: new AbortController().signal };
    const outcome = await this.perform(request, true, unused);
    if (outcome.error) return void socket.end(`HTTP/1.1 400 Bad Request\r\n\r\n${JSON.stringify(outcome)}`);
    const daemon = outcome.result as Duplex;
    socket.write(`HTTP/1.1 101 Switching Protocols\r\nConnection: upgrade\r\nUpgrade: ${LINK_PROTOCOL}\r\n\r\n`);
    pipeline(socket, daemon, socket, () => {
      daemon.destroy();
      socket.destroy();
    });
  }

  private async perform(
    request: IncomingMessage,
    isUpgrade: boolean,
    rest: Omit<Exchange, 'session'>,
  ): Promise<Outcome> {
    try {
      const { name, input, installationId, key } = parse(request, isUpgrade);
      const session = await this.session(key, installationId);
      const work = this.admit(name);
      try {
        const result = await this.operations[name](input as never, { ...rest, session });
        return { result, enforcesLimits: session.runtime.description.enforcesLimits };
      } finally {
        this.underWay.delete(work);
      }
    } catch (error) {
      if (error instanceof BerthError) return { error: { code: error.code, message: error.message } };
      if (error instanceof OperatorError) return { error: { message: error.message } };
      if (!rest.signal.aborted) this.deps.log.error({ err: error }, 'An operation failed');
      const code = isDiskFull(error) ? 'E_NO_SPACE' : 'E_WORKSPACE_UNAVAILABLE';
      const cause = isDiskFull(error) ? "The server's disk is full" : 'The keeper failed';
      return { error: { code, message: `${cause}. The operator finds more in \`docker compose logs keeper\`.` } };
    }
  }

  private admit(name: Operation): { name: Operation } {
    const names = [name, ...[...this.underWay].map((work) => work.name)];
    if (names.length > 1 && names.some((each) => EXCLUSIVE.includes(each)))
      throw new BerthError('E_BUSY', 'A restore or a purge cannot run beside other work on workspaces. Try again.');
    const work = { name };
    this.underWay.add(work);
    return work;
  }

  private session(key: string, installationId: string): Promise<Session> {
    const session = this.sessions.get(key) ?? openSession(this.deps, installationId);
    this.sessions.delete(key);
    this.sessions.set(key, session);
    for (const oldest of [...this.sessions.keys()].slice(0, -KEPT_SESSIONS)) this.sessions.delete(oldest);
    session.catch(() => this.sessions.delete(key));
    return session;
  }
}

function parse(
  { method, url = '', headers }: IncomingMessage,
  isUpgrade: boolean,
): { name: Operation; input: unknown; installationId: string; key: string } {
  try {
    const [, name = '', query = ''] = /^\/([\w-]+)\?(.*)$/.exec(url) ?? [];
    if (method !== 'POST' || !Object.hasOwn(INPUTS, name) || isUpgrade !== (name === 'connect')) throw new Error();
    const input = INPUTS[name as Operation].parse(JSON.parse(decodeURIComponent(query)));
    const { 'berth-installation': installationId, 'berth-process': process } = callerHeaders.parse(headers);
    return { name: name as Operation, input, installationId, key: `${installationId} ${process}` };
  } catch {
    throw new BerthError(
      'E_INVALID_ARGUMENT',
      'The keeper has no such operation, or not with this input. If it is older than the server, the operator can run `docker compose up --build`.',
    );
  }
}
