import { once } from 'node:events';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import type { Logger } from 'pino';
import type { WebSocket } from 'ws';
import type { ServerMessage } from '../../../client/channel.ts';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import type { Guard } from '../../kernel/access/guard.ts';
import type { AuditLog } from '../../kernel/audit/log.ts';
import { summarise } from '../../kernel/audit/summary.ts';
import type { Catalog } from '../../kernel/calls/catalog.ts';
import { readInput } from '../../kernel/http/endpoint.ts';
import { explanationOf } from '../../kernel/http/explanation.ts';
import { acceptWebSocket, requireWebSocket } from '../../kernel/http/websocket.ts';
import type { Credentials } from '../../kernel/identity/credentials.ts';
import type { Masking } from '../../kernel/masking/masking.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import { explainError } from '../../lib/explain-error.ts';
import { newId } from '../../lib/ids.ts';
import type { Door } from './doors.ts';
import { relay } from './relay.ts';

type Upgrade = FastifyRequest<{ Params: { workspace: string } }>;

const MAX_PER_MEMBER = 256;
/** The request travels on to the daemon in a header. */
const MAX_REQUEST_BYTES = 32 * 1024;
const REQUEST_TIMEOUT_MS = 30_000;
/** A credential expires without an event. */
const RECHECK_MS = 500;
/** Tunnels close a connection that stays silent. */
const PING_MS = 20_000;

export interface ChannelDependencies {
  log: Logger;
  audit: AuditLog;
  catalog: Catalog;
  credentials: Credentials;
  guard: Guard;
  masking: Masking;
  controlSockets: WeakSet<object>;
}

/** The open WebSockets to commands, ports and SSH servers. `client/channel.ts` describes their messages. */
export class Channels {
  private readonly open = new Map<WebSocket, { memberId: string; workspace: Workspace; ended: Promise<void> }>();

  constructor(private readonly deps: ChannelDependencies) {}

  serve<Request>(app: FastifyInstance, door: Door<Request>): void {
    const config = { access: 'member', openapi: { summary: door.summary, status: 101 } } as const;
    app.get(`/api/workspaces/:workspace/${door.name}`, { config }, async (upgrade: Upgrade, reply) => {
      const { member, params } = upgrade;
      const workspace = this.deps.guard.workspaceToChange(member, params.workspace);
      requireWebSocket(upgrade);
      await acceptWebSocket(upgrade, reply, (socket) => {
        this.open.set(socket, { memberId: member.id, workspace, ended: this.run(socket, door, upgrade, workspace) });
        socket.once('close', () => this.open.delete(socket));
      });
    });
  }

  leadTo(workspace: Workspace): boolean {
    return [...this.open.values()].some((each) => each.workspace === workspace);
  }

  /** Waits until each one's end is in the audit log. */
  async close(): Promise<void> {
    const open = [...this.open];
    for (const [socket] of open) socket.terminate();
    await Promise.all(open.map(([, { ended }]) => ended));
  }

  private async run<Request>(
    socket: WebSocket,
    door: Door<Request>,
    upgrade: Upgrade,
    workspace: Workspace,
  ): Promise<void> {
    const { audit, masking, log, catalog } = this.deps;
    const { member, ip: address } = upgrade;
    const signal = this.watch(socket, upgrade, workspace);
    const tell = (message: ServerMessage): void => socket.send(JSON.stringify(message));
    let recordEnd: ((outcome: string, detail?: string) => void) | undefined;
    try {
      this.requireRoom(member.id);
      const request = readInput(door.request, await firstMessage(socket, signal));
      const input = summarise(door.audited(request), masking.text);
      const entry = { member: member.name, address, workspace: workspace.name, callId: newId(door.name), input };
      const startedAt = Date.now();
      audit.append({ ...entry, event: `${door.name}.started` });
      recordEnd = (outcome, detail) =>
        audit.recordEnd({ ...entry, event: door.name, outcome, detail, durationMs: Date.now() - startedAt });
      const exit = await relay(socket, await door.open(request, workspace, member), signal);
      recordEnd('ok', exit.exitCode === 0 ? undefined : `ended with ${exit.exitCode ?? exit.signal}`);
      // The client closes, so that one that reads slowly still gets all the output.
      tell({ exit });
    } catch (thrown) {
      if (thrown === CLIENT_LEFT) return recordEnd?.('ok', 'closed by the client');
      const error = explainError(thrown, log);
      recordEnd?.(error.code);
      tell({ error: { code: error.code, message: masking.text(explanationOf(error, catalog)) } });
      socket.resume();
      socket.close();
    }
  }

  private requireRoom(memberId: string): void {
    if ([...this.open.values()].filter((each) => each.memberId === memberId).length < MAX_PER_MEMBER) return;
    throw new BerthError('E_BUSY', `You have ${MAX_PER_MEMBER} connections open, which is the limit. Close some.`);
  }

  /** The signal aborts when the client leaves, or its access ends. */
  private watch(socket: WebSocket, { raw, member }: Upgrade, workspace: Workspace): AbortSignal {
    const { guard, credentials, controlSockets } = this.deps;
    const cut = new AbortController();
    const stopWatching = guard.watch({
      everyMs: RECHECK_MS,
      async isAuthorized(): Promise<boolean> {
        const current = controlSockets.has(raw.socket) ? member : await credentials.person(raw);
        return current !== undefined && guard.workspaceToChange(current, workspace.name) === workspace;
      },
      end(reason): void {
        const why = reason instanceof BerthError ? reason.message : 'Your login or token has ended. Get a new one.';
        cut.abort(new BerthError('E_DENIED', `The connection was cut. ${why}`));
      },
    });
    const pings = setInterval(() => socket.ping(), PING_MS);
    socket.on('error', () => socket.terminate());
    socket.once('close', () => {
      clearInterval(pings);
      stopWatching();
      cut.abort(CLIENT_LEFT);
    });
    return cut.signal;
  }
}

const CLIENT_LEFT = Symbol('The client left');

async function firstMessage(socket: WebSocket, signal: AbortSignal): Promise<unknown> {
  const late = new AbortController();
  const timer = setTimeout(() => late.abort(), REQUEST_TIMEOUT_MS);
  const [message] = await once(socket, 'message', { signal: AbortSignal.any([signal, late.signal]) })
    .catch(() => {
      signal.throwIfAborted();
      throw new BerthError('E_TIMEOUT', 'No request came. Send it as the first message, in JSON.');
    })
    .finally(() => clearTimeout(timer));
  if (message.length > MAX_REQUEST_BYTES)
    throw new BerthError('E_TOO_LARGE', 'A command with its variables may hold 32 KB. Send the bulk as its input.');
  try {
    return JSON.parse(String(message));
  } catch {
    throw new BerthError('E_INVALID_ARGUMENT', 'The first message is the request. Send it as JSON.');
  }
}
