import type { IncomingHttpHeaders, OutgoingHttpHeaders } from 'node:http';
import type { Actor } from '../../kernel/identity/caller.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';

export interface Broker {
  /** Where several sources name one origin, the one that came last is asked first. */
  use(source: HostSource): void;
  /** Call it when a source's answers have changed. It updates workspaces, and ends what is no longer allowed. */
  refresh(): Promise<void>;
  /**
   * A text for the environment of an actor's commands, which names the actor in this workspace alone. It works in a
   * `Berth-Pass` header, or as a Bearer token or Basic password, for as long as the actor may change the workspace.
   * Give it to each command in that command's own `env`, since the workspace's environment is everyone's.
   */
  passFor(workspace: Workspace, actor: Actor): string;
  /**
   * A request of the server's own, through the address guard and with `BERTH_CA_FILE`. A redirect is returned, not
   * followed. A connection that is refused or fails is `E_UPSTREAM`, with its cause and next step.
   */
  fetch(url: URL, options?: FetchOptions): Promise<{ status: number; headers: IncomingHttpHeaders; body: Buffer }>;
  /** Adds origins that serve a forge's API, so that brokering a secret to one comes with a warning. */
  addForges(origins: () => string[]): void;
  isForge(origin: string): boolean;
}

export interface FetchOptions {
  method?: string;
  headers?: OutgoingHttpHeaders;
  body?: string | Buffer;
  /** Its private hosts count too, besides those of every workspace. */
  workspace?: Workspace;
  /** Default: 8 MB. */
  maxBytes?: number;
  /** For the whole exchange. Default: 30 s. */
  timeoutMs?: number;
  signal?: AbortSignal;
}

/** Asked for every connection, request and command, so it has to be quick. */
export type HostSource = (workspace: Workspace) => BrokeredHost[];

export interface BrokeredHost {
  /** As `URL.origin` gives it. The network mode and the address guard apply as to any other host. */
  origin: string;
  /** Taken out of every reply from this origin, whether or not its request had a credential. */
  swaps?: Swap[];
  /**
   * Calls `answer` or `relay`, or neither to pass the request on: to the next source, and at last to the host with no
   * credential. It may wait for as long as the client does. A `BerthError` that it throws is answered as plain text.
   */
  handle(exchange: Exchange): Promise<void> | void;
}

/** In a reply, `value` becomes `placeholder`, also where it is compressed or in its Basic, JSON or URL form. */
export interface Swap {
  value: string;
  placeholder: string;
}

/** One request from a workspace. Its `Host` header and TLS name agree with `origin`. */
export interface Exchange {
  readonly workspace: Workspace;
  readonly origin: string;
  readonly method: string;
  /** The path and query, exactly as they came and as they will be sent. Nothing is decoded or resolved. */
  readonly target: string;
  /** As they will be sent: without a pass, and without those that concern only one connection. */
  readonly headers: IncomingHttpHeaders;
  /** The pass that the request carried, valid or not. */
  readonly pass: string | undefined;
  /** The holder of `pass` as they are now. Undefined without one, or once their access has ended. A pause is not checked. */
  actor(): Actor | undefined;
  /** Aborted when the client goes, or the guard ends the connection. */
  readonly signal: AbortSignal;
  /** At least this much of the body, or all of a shorter one. It can be called again for more, and `send` sends it all. */
  readStart(bytes: number): Promise<Buffer>;
  /** Answers in the host's place. The rest of the request's body is read and dropped, as is any reply. */
  answer(status: number, body: string | Buffer, headers?: OutgoingHttpHeaders): Promise<void>;
  /** Sends the request on, once. Resolves when the reply's head has come. A failure is a `BerthError`. */
  send(options?: SendOptions): Promise<Reply>;
  /** Streams a reply to the client. `observe` sees each piece as the client gets it. Rejects if it was cut off. */
  relay(reply: Reply, observe?: (chunk: Buffer) => void): Promise<void>;
}

export interface SendOptions {
  /** Replace the request's headers of these names, which are in lower case. `undefined` removes one. */
  headers?: Record<string, string | undefined>;
  /** The credentials in `headers`. */
  swaps?: Swap[];
  /** Leaves the body of a 2xx reply as it is, for content that a hash names. A git pack always is. */
  unaltered?: boolean;
  /** The guard asks this whenever access changes, and ends the exchange if it fails. It checks the pass by itself. */
  isAuthorized?(): unknown;
}

/** Decoded and scrubbed. A handler may change it before `relay`, or read its body and `answer`. */
export interface Reply {
  status: number;
  statusText: string;
  headers: IncomingHttpHeaders;
  body: AsyncIterable<Buffer>;
}
