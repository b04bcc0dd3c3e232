import type { Duplex } from 'node:stream';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import type { Destination } from '../../lib/network/hosts.ts';

/** The way out of workspaces. A connection that is refused is `E_DENIED`, and one that fails `E_UPSTREAM`. */
export interface Egress {
  /** The certificates in `BERTH_CA_FILE`, as PEM. Empty without one. */
  readonly authorities: string;
  intercept(interceptor: Interceptor): void;
  /** Tells workspaces that are awake what the interceptor now takes. */
  refresh(): Promise<void>;
  /** Connects for a workspace, as far as its network mode allows. */
  connect(workspace: Workspace, destination: Destination, signal: AbortSignal): Promise<Duplex>;
  /** Connects for the server itself: to a public host, or a private one that is named for all workspaces or this one. */
  connectServer(destination: Destination, signal: AbortSignal, workspace?: Workspace): Promise<Duplex>;
  /** Adds a remark to the next result of each agent in the workspace. */
  tell(workspace: Workspace, message: string): void;
}

/** Takes a workspace's connections to some destinations, which would otherwise be passed on unread. */
export interface Interceptor {
  /** Each as `host:port`. */
  destinationsOf(workspace: Workspace): string[];
  /** What programs have to trust: its authority as PEM, and the SHA-256 of the key that it answers with. */
  identity(): Promise<{ certificate: string; keyHash: string }>;
  /** The stream is destroyed if this rejects. */
  serve(workspace: Workspace, destination: Destination, stream: Duplex): Promise<void>;
}
