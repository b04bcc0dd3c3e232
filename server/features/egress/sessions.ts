import type { Logger } from 'pino';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import { type Link, unlessUnsupported } from '../../kernel/workspaces/link.ts';
import type { Runtime } from '../../kernel/workspaces/runtime.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import { Mutex } from '../../lib/mutex.ts';
import { type Destination, formatDestination } from '../../lib/network/hosts.ts';
import type { Gateway } from './gateway.ts';
import { modeInForce, usesProxy } from './modes.ts';
import type { Refusals } from './refusals.ts';
import type { Interceptor } from './service.ts';
import { type Connection, serveTunnels } from './tunnel-session.ts';

const REOPEN_DELAY_MS = 500;
const CONFIGURE_TIMEOUT_MS = 10_000;

interface Session {
  link: Link;
  /** The intercepted destinations that the daemon was last told of. */
  told?: string;
  /** The daemon is too old to be told, so its programs would not trust the interceptor. */
  isOutdated?: boolean;
  hasTunnels?: boolean;
}

interface Dependencies {
  log: Logger;
  runtime: Runtime;
  gateway: Gateway;
  refusals: Refusals;
  authorities: string;
}

/** Sets up each linked workspace's proxy and trust, and routes its connections. */
export class Sessions {
  interceptor: Interceptor | undefined;
  private readonly mutex = new Mutex<Session>();
  private readonly sessions = new WeakMap<Workspace, Session>();

  constructor(private readonly deps: Dependencies) {}

  begin(workspace: Workspace, link: Link): Promise<void> {
    const session = { link };
    this.sessions.set(workspace, session);
    return this.mutex.run(session, () => this.configure(workspace, session));
  }

  /** Does nothing unless the workspace is awake and its intercepted destinations have changed. */
  async update(workspace: Workspace): Promise<void> {
    const session = this.sessions.get(workspace);
    if (!session?.link.isOpen) return;
    try {
      await this.mutex.run(session, () => this.configure(workspace, session));
    } catch (error) {
      this.deps.log.warn({ workspace: workspace.name, err: error }, 'A workspace gets its proxy with its next link');
      session.link.close();
    }
  }

  isOutdated(workspace: Workspace): boolean {
    return this.sessions.get(workspace)?.isOutdated ?? false;
  }

  interceptedIn(workspace: Workspace): string[] {
    if (workspace.definition.settings.network === 'none') return [];
    return this.interceptor?.destinationsOf(workspace) ?? [];
  }

  private async configure(workspace: Workspace, session: Session): Promise<void> {
    const intercepted = this.interceptedIn(workspace);
    if (session.told === intercepted.join()) return;
    const mode = modeInForce(this.deps.runtime, workspace);
    const identity = intercepted.length > 0 ? await this.interceptor?.identity() : undefined;
    const input = {
      proxied: usesProxy(mode) ? ('all' as const) : intercepted,
      authorities: this.deps.authorities + (identity?.certificate ?? ''),
      keyHash: identity?.keyHash,
    };
    const reply = await unlessUnsupported(
      session.link.call('egress.configure', input, { timeoutMs: CONFIGURE_TIMEOUT_MS }),
    );
    session.isOutdated = !reply;
    session.told = intercepted.join();
    if (session.hasTunnels || !(usesProxy(mode) || (reply && intercepted.length > 0))) return;
    session.hasTunnels = true;
    await this.openTunnels(workspace, session);
  }

  private async openTunnels(workspace: Workspace, session: Session): Promise<void> {
    const { link } = session;
    const opened = await unlessUnsupported(link.open('egress.session', {}));
    if (!opened) return;
    serveTunnels(opened.stream, (destination, signal) => this.route(workspace, session, destination, signal));
    // The session can fail while its link lasts. If it cannot be opened again, the next call makes a new link.
    const reopen = (): unknown => link.isOpen && this.openTunnels(workspace, session).catch(() => link.close());
    opened.stream.once('close', () => setTimeout(reopen, REOPEN_DELAY_MS).unref());
  }

  private async route(
    workspace: Workspace,
    { isOutdated }: Session,
    destination: Destination,
    signal: AbortSignal,
  ): Promise<Connection> {
    const { interceptor } = this;
    const { gateway } = this.deps;
    try {
      if (!interceptor || isOutdated || !this.interceptedIn(workspace).includes(formatDestination(destination)))
        return { socket: await gateway.connect(workspace, destination, signal) };
      gateway.requireListed(workspace, destination);
      return { serve: (stream) => interceptor.serve(workspace, destination, stream) };
    } catch (error) {
      if (!(error instanceof BerthError)) throw error;
      if (error.code === 'E_UPSTREAM' && !signal.aborted) this.deps.refusals.tell(workspace, error.message);
      return { status: error.code === 'E_DENIED' ? 403 : 502, reason: error.message };
    }
  }
}
