import type { Duplex } from 'node:stream';
import { errnoOf } from '../../../sandbox-image/protocol/errors.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import { type AddressGuard, AddressRefused } from '../../lib/network/address-guard.ts';
import { type Destination, formatDestination, type HostPattern, hostPatterns } from '../../lib/network/hosts.ts';
import { UpstreamProxyError } from '../../lib/network/upstream-proxy.ts';
import type { Refusals } from './refusals.ts';
import { EVERY_WORKSPACE, type NetworkRules } from './rules.ts';
import type { Connection } from './tunnel-session.ts';

const FAILURES: Record<string, string> = {
  ENOTFOUND: 'the name does not resolve',
  EAI_AGAIN: "the server's DNS does not answer",
  ECONNREFUSED: 'nothing listens there',
  ABORT_ERR: 'it did not answer in time',
  ETIMEDOUT: 'it did not answer in time',
};

/** Decides where a workspace may connect, and connects it. */
export class Gateway {
  private readonly open = new Map<Duplex, { workspaceId: string; destination: Destination }>();

  constructor(
    private readonly guard: AddressGuard,
    private readonly rules: NetworkRules,
    private readonly refusals: Refusals,
  ) {}

  async connect(workspace: Workspace, destination: Destination, signal: AbortSignal): Promise<Connection> {
    const named = this.rules.hostsOf(workspace);
    const privateHosts = hostPatterns(named.privateHosts);
    const isListed = (): boolean =>
      [...hostPatterns(named.allowHosts), ...privateHosts].some((pattern) => pattern.matches(destination));
    // The name is checked before any look-up, because a DNS query alone can carry data out.
    if (workspace.definition.settings.network !== 'public' && !isListed()) {
      const reason = this.guard.refusalWithoutLookup(destination) ?? 'not_listed';
      return { status: 403, reason: this.refusals.record(workspace, destination, reason) };
    }
    try {
      const socket = await this.guard.connect(destination, { privateHosts, signal });
      this.open.set(socket, { workspaceId: workspace.id, destination });
      return { socket: socket.once('close', () => this.open.delete(socket)) };
    } catch (error) {
      if (error instanceof AddressRefused)
        return { status: 403, reason: this.refusals.record(workspace, destination, error.kind) };
      const code = errnoOf(error) ?? 'no connection';
      const cause = error instanceof UpstreamProxyError ? error.message : (FAILURES[code] ?? code);
      return { status: 502, reason: `Berth could not reach ${formatDestination(destination)}: ${cause}.` };
    }
  }

  /** Ends the connections that a rule may have let through. */
  disconnect(ruleWorkspaceId: string, pattern: HostPattern): void {
    for (const [socket, { workspaceId, destination }] of this.open) {
      if ([EVERY_WORKSPACE, workspaceId].includes(ruleWorkspaceId) && pattern.matches(destination)) socket.destroy();
    }
  }
}
