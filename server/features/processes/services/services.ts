import { setTimeout as delay } from 'node:timers/promises';
import type { Logger } from 'pino';
import type { InputOf, OutputOf } from '../../../../sandbox-image/protocol/operation.ts';
import type { Operations } from '../../../../sandbox-image/protocol/operations.ts';
import { type ServiceStatus, WATCH_MS } from '../../../../sandbox-image/protocol/services.ts';
import type { Guard } from '../../../kernel/access/guard.ts';
import { type Action, actionRefusal } from '../../../kernel/access/rights.ts';
import type { Credentials } from '../../../kernel/identity/credentials.ts';
import { type Daemon, type Link, unlessUnsupported } from '../../../kernel/workspaces/link.ts';
import type { Workspace, WorkspaceHooks } from '../../../kernel/workspaces/workspace.ts';
import type { Workspaces } from '../../../kernel/workspaces/workspaces.ts';
import type { Failures } from './failures.ts';
import type { KeptProcess, ServiceStore } from './store.ts';

/** How long the call that wakes a workspace waits for its services to be ready. */
const READY_WAIT_MS = 15_000;
/** Leaves time for TERM, and then KILL. */
const STOP_TIMEOUT_MS = 5000;
/** Bounds what a daemon that always answers at once can cost. */
const WATCH_PAUSE_MS = 250;
const REVIVAL_MS = { first: 1000, longest: 60_000 };
const KEEPING: Action = { changes: true, group: 'processes' };

type Stop = Operations['processes.stop'];

interface Dependencies {
  log: Logger;
  workspaces: Workspaces;
  guard: Guard;
  credentials: Credentials;
}

/** Has each workspace's daemon run its services, and brings back a workspace that ended without being stopped. */
export class Services {
  private readonly links = new WeakMap<Workspace, Link>();
  private readonly watched = new WeakSet<Link>();
  private readonly suspended = new WeakSet<Workspace>();
  private readonly revivals = new WeakMap<Workspace, { at: number; pauseMs: number }>();
  private readonly closing = new AbortController();

  constructor(
    private readonly deps: Dependencies,
    private readonly store: ServiceStore,
    private readonly failures: Failures,
  ) {}

  readonly hooks: WorkspaceHooks = {
    ready: (workspace, link) => {
      this.links.set(workspace, link);
      return this.begin(workspace, link);
    },
    created: (workspace) => this.begin(workspace, workspace),
    copied: async (fork, source) => source && this.store.copy(fork, source),
    stopping: async (workspace, link) => {
      if (!this.store.isServing(workspace)) return;
      // A database that is asked to end needs no recovery at its next start.
      const ending = link?.call('services.suspend', {}, { timeoutMs: STOP_TIMEOUT_MS }).catch(() => {});
      this.store.setServing(workspace, false);
      await ending;
    },
    purged: (id) => this.store.purge(id),
  };

  has(workspace: Workspace): boolean {
    return this.store.of(workspace).length > 0;
  }

  /** As people and agents are shown them. */
  list(workspace: Workspace): { id: string; name: string; isFailing: boolean }[] {
    const failing = this.failures.of(workspace);
    return this.store
      .of(workspace)
      .map((each) => ({ id: each.id, name: this.failures.labelOf(each), isFailing: failing.has(each.id) }));
  }

  /** Sends the daemon the services as they are now defined. */
  async send(workspace: Workspace, daemon: Daemon = workspace, waitMs = 0): Promise<void> {
    // One that is being deleted is reachable by nobody, and may yet be recovered.
    if (this.deps.workspaces.byId(workspace.id) === workspace) this.dropOrphans(workspace);
    const services = this.store.of(workspace);
    if (!this.suspended.has(workspace)) await daemon.call('services.set', { services, waitMs });
    if (!isStopping(workspace)) this.store.setServing(workspace, services.length > 0);
    const link = this.links.get(workspace);
    if (link && services.length > 0 && !this.watched.has(link)) void this.watch(workspace, link);
  }

  /** Stops any process. A kept one is kept no longer. */
  async stop(workspace: Workspace, input: InputOf<Stop>): Promise<OutputOf<Stop>> {
    const result = await workspace.call('processes.stop', input);
    if (result.wasKept) this.forget(workspace, result.id);
    return result;
  }

  /** For a process that was stopped. A configured service is back at its workspace's next start. */
  forget(workspace: Workspace, id: string): void {
    this.store.remove(workspace, id);
    this.failures.clear(workspace, id, 'was stopped');
  }

  /** Stops the services, runs `work`, and starts them again however it ends. `work` is given those that ran. */
  async around<Result>(workspace: Workspace, work: (stopped: string[]) => Promise<Result>): Promise<Result> {
    const reply = this.has(workspace) && (await unlessUnsupported(workspace.call('services.watch', {})));
    if (!reply) return work([]);
    const running = new Set(reply.services.flatMap(({ id, health }) => (health === 'stopped' ? [] : id)));
    this.suspended.add(workspace);
    try {
      await workspace.call('services.suspend', {});
      return await work(this.list(workspace).flatMap(({ id, name }) => (running.has(id) ? name : [])));
    } finally {
      this.suspended.delete(workspace);
      if (workspace.isLinked) await this.begin(workspace, workspace);
    }
  }

  /** Ends the kept processes whose makers could not start them again. */
  checkAccess(): void {
    for (const id of this.store.keeping()) {
      const workspace = this.deps.workspaces.byId(id);
      if (workspace && this.dropOrphans(workspace) && workspace.isLinked) void this.begin(workspace, workspace);
    }
  }

  /** Wakes the workspaces whose services ran when the server last did. */
  start(): void {
    for (const id of this.store.serving()) {
      const workspace = this.deps.workspaces.byId(id);
      if (workspace) void this.revive(workspace);
    }
  }

  close(): void {
    this.closing.abort();
  }

  /** Says whether there were any. */
  private dropOrphans(workspace: Workspace): boolean {
    const orphans = this.store.kept(workspace).filter((each) => !this.isAllowed(workspace, each));
    for (const orphan of orphans) {
      this.store.remove(workspace, orphan.id);
      this.failures.reportOrphan(workspace, orphan);
    }
    return orphans.length > 0;
  }

  private isAllowed(workspace: Workspace, { callerId, isInherited }: KeptProcess): boolean {
    if (!isInherited) return this.deps.guard.onBehalfOf(callerId, workspace.id, KEEPING) !== undefined;
    const caller = this.deps.credentials.current({ id: callerId });
    return caller !== undefined && !actionRefusal(caller, KEEPING);
  }

  /** A workspace has to answer whatever becomes of its services, so this never throws. */
  private async begin(workspace: Workspace, daemon: Daemon): Promise<void> {
    const { workspaces, log } = this.deps;
    try {
      if (!this.has(workspace) && !this.store.isServing(workspace)) return;
      if (workspace.definition.spare || workspaces.records.find(workspace.id)?.state === 'creating') return;
      await this.send(workspace, daemon, READY_WAIT_MS);
    } catch (err) {
      log.warn({ workspace: workspace.name, err }, "A workspace's services could not be started");
    }
  }

  /** Uses the link and not the workspace, so that it does not count as use. */
  private async watch(workspace: Workspace, link: Link): Promise<void> {
    const { signal } = this.closing;
    this.watched.add(link);
    for (let after: number | undefined; link.isOpen && !signal.aborted; ) {
      try {
        const { version, services } = await link.call('services.watch', { after }, { timeoutMs: 2 * WATCH_MS });
        if (!signal.aborted) await this.notice(workspace, services, link);
        after = version;
      } catch (err) {
        if (link.isOpen) this.deps.log.debug({ workspace: workspace.name, err }, 'Services could not be watched');
      }
      await delay(WATCH_PAUSE_MS, undefined, { ref: false });
    }
    await this.revive(workspace);
  }

  private async notice(workspace: Workspace, statuses: ServiceStatus[], link: Link): Promise<void> {
    const services = this.store.of(workspace);
    for (const id of this.failures.of(workspace).keys())
      if (!services.some((each) => each.id === id)) this.failures.clear(workspace, id, 'was removed');
    for (const service of services) {
      const status = statuses.find(({ id }) => id === service.id);
      if (status?.health === 'stopped') this.forget(workspace, service.id);
      else if (status?.health === 'steady') this.failures.clear(workspace, service.id, 'runs again');
      else if (status?.health === 'failing')
        await this.failures.report(workspace, service, status, link, this.keeperOf(workspace, service.id));
    }
  }

  /** The member whose agent kept it here. A configured or inherited service has none. */
  private keeperOf(workspace: Workspace, id: string): string | undefined {
    const kept = this.store.kept(workspace).find((each) => each.id === id && !each.isInherited);
    return kept && this.deps.credentials.current({ id: kept.callerId })?.member.id;
  }

  /** Backs off as a service does, in case a service is what ends the sandbox. */
  private async revive(workspace: Workspace): Promise<void> {
    const { workspaces, log } = this.deps;
    const isDown = (): boolean =>
      !this.closing.signal.aborted &&
      workspaces.byId(workspace.id) === workspace &&
      !workspace.isLinked &&
      !isStopping(workspace) &&
      this.store.isServing(workspace);
    while (isDown()) {
      const last = this.revivals.get(workspace);
      const isRepeat = last !== undefined && Date.now() - last.at < REVIVAL_MS.longest;
      const pauseMs = isRepeat ? Math.min(2 * last.pauseMs || REVIVAL_MS.first, REVIVAL_MS.longest) : 0;
      await delay(pauseMs, undefined, { ref: false });
      if (!isDown()) return;
      await workspace
        .runningProcesses()
        .catch((err) => log.warn({ workspace: workspace.name, err }, 'A workspace with services could not be started'));
      this.revivals.set(workspace, { at: Date.now(), pauseMs });
    }
  }
}

function isStopping(workspace: Workspace): boolean {
  return workspace.hasStoppedSince(Number.POSITIVE_INFINITY);
}
