import type { Logger } from 'pino';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import { PROTOCOL_VERSION } from '../../../sandbox-image/protocol/link.ts';
import type { OutputOf } from '../../../sandbox-image/protocol/operation.ts';
import type { Operations } from '../../../sandbox-image/protocol/operations.ts';
import type { Actor, Member } from '../identity/caller.ts';
import type { Masking } from '../masking/masking.ts';
import type { WorkspaceDefinition } from './definition.ts';
import { type Daemon, Link } from './link.ts';
import type { Runtime, SandboxSpec } from './runtime.ts';

/** Lets other parts of the server take part in a workspace's life. */
export interface WorkspaceHooks {
  /** Variables for commands. The workspace's own `env` wins over them. */
  environment?(workspace: Workspace): Record<string, string>;
  /** Variables for the commands that one agent or person starts. */
  environmentFor?(workspace: Workspace, actor: Actor): Promise<Record<string, string>>;
  /** What whoever created it is told of its files: fields of the result, and the same in words. */
  summarize?(workspace: Workspace, member: Member): Promise<{ fields: object; text: string }>;
  /** A sentence on work that is nowhere else, for whoever deletes it. It must not throw. */
  unsavedWork?(workspace: Workspace): Promise<string | undefined>;
  /** Whether a person or a script is connected to it, which puts its expiry off. */
  isInUse?(workspace: Workspace): boolean;
  /** Runs on every new link, before any call uses it. For a copy in a pool, it runs at the hand-over. */
  linked?(workspace: Workspace, link: Link): Promise<void> | void;
  /** Runs after every `linked` hook, when commands have their network and masks, and still before any call. */
  ready?(workspace: Workspace, link: Link): Promise<void> | void;
  /** It is being stopped, and `link` is given if it still answers. This must be quick, and a failure is ignored. */
  stopping?(workspace: Workspace, link?: Link): Promise<void>;
  /** Its creation is over, set-up included. It must not throw. */
  created?(workspace: Workspace): Promise<void>;
  /**
   * Gives a new, empty workspace the files of another's checkpoint. Access to `source` has been checked. If it throws,
   * the new workspace is purged. Unless the checkpoint is whole, its dependencies are installed afterwards.
   */
  fill?(
    workspace: Workspace,
    from: { source: Workspace; checkpoint: string; signal?: AbortSignal },
  ): Promise<{ isWhole: boolean; note: string }>;
  /** It has just started with a whole copy of files: those of `source`, if it is a fork. It must not throw. */
  copied?(workspace: Workspace, source?: Workspace): Promise<void>;
  /** It is a running copy of a template's build, whose first call is likely within this time. It must not throw. */
  awaitsFirstCall?(workspace: Workspace, withinMs: number): void;
  /** It is a new fork of `source`, and nothing has run in it yet. Rules stored for `source` are copied here. */
  forked?(workspace: Workspace, source: Workspace): void;
  /** It was deleted or has expired. It may yet be recovered, as a new object with the same id, so records about it stay. */
  deleted?(workspace: Workspace): Promise<void> | void;
  /** It is gone for good, and records about it can go. Runs again after a crash or a failure. */
  purged?(id: string): Promise<void> | void;
}

interface Dependencies {
  runtime: Runtime;
  hooks: WorkspaceHooks[];
  masking: Masking;
  log: Logger;
}

const HANDSHAKE_TIMEOUT_MS = 30_000;
/** One failed handshake does not restart a workspace, since a restart ends its processes. */
const FAILURES_BEFORE_RESTART = 2;
/** How long a stop waits for a handshake that is under way. */
const STOP_GRACE_MS = 2000;

/** A workspace as the server uses it: any call wakes it, and reconnects its link if that broke. */
export class Workspace implements Daemon {
  readonly id: string;
  readonly name: string;
  lastUsedAt = Date.now();
  private link: Link | undefined;
  /** Becomes `link` once its handshake is over. */
  private newestLink: Link | undefined;
  private connecting: Promise<Link> | undefined;
  private stopping: Promise<void> | undefined;
  private failedHandshakes = 0;
  private holds = 0;
  private isRetired = false;
  private stoppedAt = 0;
  private isBeingFilled = false;
  /** The link of the spare that it was, for its first connection. */
  private inherited: Link | undefined;

  constructor(
    readonly definition: WorkspaceDefinition,
    readonly spec: SandboxSpec,
    private readonly dependencies: Dependencies,
  ) {
    this.id = definition.id;
    this.name = definition.name;
  }

  get isLinked(): boolean {
    return this.link?.isOpen ?? false;
  }

  /** Whether this server has been linked to it. */
  get hasRun(): boolean {
    return this.link !== undefined;
  }

  hasStoppedSince(time: number): boolean {
    return this.stopping !== undefined || this.stoppedAt >= time;
  }

  /** Whether a call, a stream or a holder is using it now. */
  get isInUse(): boolean {
    return this.holds > 0;
  }

  readonly call: Daemon['call'] = async (name, input, options) => {
    const release = this.hold();
    try {
      return await (await this.linked()).call(name, input, options);
    } finally {
      release();
    }
  };

  readonly open: Daemon['open'] = async (name, input, options) => {
    const release = this.hold();
    try {
      const opened = await (await this.linked()).open(name, input, options);
      if (opened.stream.destroyed) release();
      else opened.stream.once('close', release);
      return opened;
    } catch (error) {
      release();
      throw error;
    }
  };

  /** The variables of a command that this actor starts. Its `own` win. */
  async environmentFor(actor: Actor, own?: Record<string, string>): Promise<Record<string, string>> {
    const added = await Promise.all(this.dependencies.hooks.map((hook) => hook.environmentFor?.(this, actor)));
    return Object.assign({}, ...added, own);
  }

  /** Keeps the workspace from counting as idle until the returned function is called, once. */
  hold(): () => void {
    this.holds++;
    return () => {
      this.holds--;
      this.lastUsedAt = Date.now();
    };
  }

  /** Sends a changed environment to a workspace that is awake. Processes already running keep theirs. */
  async reconfigure(): Promise<void> {
    const link = (await this.connecting?.catch(() => undefined)) ?? this.link;
    if (link?.isOpen) await this.configure(link);
  }

  /** Ends every process. Files stay, and the next call starts it again. */
  stop(): Promise<void> {
    const connecting = this.connecting;
    this.stopping ??= (async () => {
      const closeTimer = setInterval(() => this.newestLink?.close(), STOP_GRACE_MS);
      await connecting?.catch(() => {});
      clearInterval(closeTimer);
      await this.shutDown(this.link);
    })().finally(() => {
      this.stopping = undefined;
      this.stoppedAt = Date.now();
    });
    return this.stopping;
  }

  /** Keeps a new workspace from being started while `fill` gives it its storage. */
  async whileUnstarted<Result>(fill: () => Promise<Result>): Promise<Result> {
    this.isBeingFilled = true;
    try {
      return await fill();
    } finally {
      this.isBeingFilled = false;
    }
  }

  /** Takes over the running sandbox of the spare with its id, which is of no more use. */
  succeed(spare: Workspace): void {
    spare.isRetired = true;
    this.inherited = spare.link;
    spare.link = undefined;
  }

  /** Stops it for good: whoever still holds this object cannot wake it. */
  retire(): Promise<void> {
    this.isRetired = true;
    return this.stop();
  }

  /** Links to the sandbox if need be, and does not count as use. */
  async runningProcesses(): Promise<number> {
    return (await this.configure(await this.linked())).runningProcesses;
  }

  /** Stops a workspace in which nothing runs, and leaves any other running without its link. Says whether it runs on. */
  async release(): Promise<boolean> {
    const link = this.link;
    if (!link?.isOpen) return false;
    const isEmpty =
      !this.isInUse &&
      (await this.configure(link, 2000).then(
        ({ runningProcesses, keptProcesses }) => runningProcesses === 0 && !keptProcesses,
        () => false,
      ));
    if (isEmpty) await this.stop();
    link.close();
    return !isEmpty;
  }

  /** A copy in a pool gets no secret and no way out until it is somebody's. */
  private get linkHooks(): WorkspaceHooks[] {
    return this.definition.spare === 'pool' ? [] : this.dependencies.hooks;
  }

  private linked(): Link | Promise<Link> {
    if (this.isRetired)
      throw new BerthError(
        'E_NOT_FOUND',
        `Workspace "${this.name}" was deleted or has expired. list_workspaces shows yours.`,
      );
    if (this.isBeingFilled)
      throw new BerthError('E_BUSY', `Workspace "${this.name}" is still getting its files. Try again shortly.`);
    if (this.stopping) return this.stopping.then(() => this.linked());
    if (this.link?.isOpen) return this.link;
    this.connecting ??= this.connect().finally(() => {
      this.connecting = undefined;
    });
    return this.connecting;
  }

  private async connect(isRetry = false): Promise<Link> {
    const { runtime, log } = this.dependencies;
    if (this.failedHandshakes >= FAILURES_BEFORE_RESTART) {
      log.warn({ workspace: this.name }, 'Restarting a workspace whose daemon does not answer');
      await runtime.stop(this.id);
      this.failedHandshakes = 0;
    }

    const inherited = this.inherited?.isOpen ? this.inherited : undefined;
    this.inherited = undefined;
    const { outdated } = inherited ? { outdated: false } : await runtime.start(this.spec);
    const link = inherited ?? new Link(await runtime.connect(this.spec));
    link.masker = () => this.dependencies.masking.inWorkspace(this.id);
    this.newestLink = link;
    let mustUpgrade: boolean;
    try {
      const { protocolVersion, runningProcesses } = await this.configure(link);
      mustUpgrade = !isRetry && (protocolVersion !== PROTOCOL_VERSION || (outdated && runningProcesses === 0));
      if (!mustUpgrade) for (const hook of this.linkHooks) await hook.linked?.(this, link);
      if (!mustUpgrade) for (const hook of this.linkHooks) await hook.ready?.(this, link);
    } catch (error) {
      link.close();
      const timedOut = error instanceof BerthError && error.code === 'E_TIMEOUT';
      // Retry once, since a daemon that has just died may still have looked alive to `start`.
      if (!isRetry && !timedOut && !this.stopping) return this.connect(true);
      this.failedHandshakes++;
      log.warn({ workspace: this.name, err: error }, 'A workspace did not answer its handshake');
      throw new BerthError(
        'E_WORKSPACE_UNAVAILABLE',
        `Workspace "${this.name}" does not answer properly, and nothing was run. Try again: after two failures it is restarted, with its files intact.`,
      );
    }
    if (mustUpgrade) {
      await this.shutDown(link);
      return this.connect(true);
    }
    this.failedHandshakes = 0;
    this.link = link;
    return link;
  }

  private async shutDown(link: Link | undefined): Promise<void> {
    const { hooks, runtime } = this.dependencies;
    await Promise.allSettled(hooks.map((hook) => hook.stopping?.(this, link?.isOpen ? link : undefined)));
    link?.close();
    await runtime.stop(this.id);
  }

  private configure(
    link: Link,
    timeoutMs: number = HANDSHAKE_TIMEOUT_MS,
  ): Promise<OutputOf<Operations['session.configure']>> {
    const { env: own, full_access } = this.definition.settings;
    const env = Object.assign({}, ...this.linkHooks.map((hook) => hook.environment?.(this)), own);
    return link.call('session.configure', { env, fullAccess: full_access }, { timeoutMs });
  }
}
