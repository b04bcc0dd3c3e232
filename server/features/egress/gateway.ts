import type { Duplex } from 'node:stream';
import { BerthError, errnoOf } from '../../../sandbox-image/protocol/errors.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import { type AddressGuard, AddressRefused } from '../../lib/network/address-guard.ts';
import { type Destination, formatDestination, type HostPattern, hostPatterns } from '../../lib/network/hosts.ts';
import { UpstreamProxyError } from '../../lib/network/upstream-proxy.ts';
import { explainRefusal, type RefusalReason, type Refusals } from './refusals.ts';
import { EVERY_WORKSPACE, type NetworkRules } from './rules.ts';

const FAILURES: Record<string, string> = {
  ENOTFOUND: 'the name does not resolve',
  EAI_AGAIN: "the server's DNS does not answer",
  ECONNREFUSED: 'nothing listens there',
  ABORT_ERR: 'it did not answer in time',
  ETIMEDOUT: 'it did not answer in time',
};

/** Decides where a workspace may connect, and connects it. A refusal is `E_DENIED`, and a failure `E_UPSTREAM`. */
export class Gateway {
  private readonly open = new Map<Duplex, { workspaceId: string; destination: Destination }>();

  constructor(
    private readonly guard: AddressGuard,
    private readonly rules: NetworkRules,
    private readonly refusals: Refusals,
  ) {}

  /** Checks the name against the mode with no look-up, because a DNS query alone can carry data out. */
  requireListed(workspace: Workspace, destination: Destination): void {
    const { network } = workspace.definition.settings;
    if (network === 'public' || network === 'full') return;
    const { allowHosts, privateHosts } = this.rules.hostsOf(workspace);
    const listed = network === 'allowlist' ? hostPatterns([...allowHosts, ...privateHosts]) : [];
    if (listed.some((pattern) => pattern.matches(destination))) return;
    const reason = this.guard.refusalWithoutLookup(destination) ?? 'not_listed';
    throw new BerthError('E_DENIED', this.refusals.record(workspace, destination, reason));
  }

  async connect(workspace: Workspace, destination: Destination, signal: AbortSignal): Promise<Duplex> {
    this.requireListed(workspace, destination);
    const privateHosts = hostPatterns(this.rules.hostsOf(workspace).privateHosts);
    try {
      const socket = await this.guard.connect(destination, { privateHosts, signal });
      this.open.set(socket, { workspaceId: workspace.id, destination });
      return socket.once('close', () => this.open.delete(socket));
    } catch (error) {
      if (!(error instanceof AddressRefused)) throw unreachable(destination, error);
      throw new BerthError('E_DENIED', this.refusals.record(workspace, destination, error.kind));
    }
  }

  async connectServer(destination: Destination, signal: AbortSignal, workspace?: Workspace): Promise<Duplex> {
    const privateHosts = hostPatterns(this.rules.hostsOf(workspace).privateHosts);
    return this.guard.connect(destination, { privateHosts, signal }).catch((error) => {
      if (!(error instanceof AddressRefused)) throw unreachable(destination, error);
      throw new BerthError('E_DENIED', explainRefusal(formatDestination(destination), error.kind));
    });
  }

  /** Why a destination that a rule names would still be refused. Nothing is dialled. */
  async refusalOfListed(workspace: Workspace, destination: Destination): Promise<RefusalReason | undefined> {
    if (workspace.definition.settings.network === 'none') return 'not_listed';
    return this.guard.allowedAddresses(destination, hostPatterns(this.rules.hostsOf(workspace).privateHosts)).then(
      () => undefined,
      (error) => (error instanceof AddressRefused ? error.kind : undefined),
    );
  }

  /** Ends the connections that a rule may have let through. */
  disconnect(ruleWorkspaceId: string, pattern: HostPattern): void {
    for (const [socket, { workspaceId, destination }] of this.open) {
      if ([EVERY_WORKSPACE, workspaceId].includes(ruleWorkspaceId) && pattern.matches(destination)) socket.destroy();
    }
  }
}

function unreachable(destination: Destination, error: unknown): BerthError {
  const code = errnoOf(error) ?? 'no connection';
  const cause = error instanceof UpstreamProxyError ? error.message : (FAILURES[code] ?? code);
  return new BerthError('E_UPSTREAM', `Berth could not reach ${formatDestination(destination)}: ${cause}.`);
}
