import { BerthError } from '../../../../sandbox-image/protocol/errors.ts';
import type { Workspace } from '../../../kernel/workspaces/workspace.ts';
import type { Broker, BrokeredHost, Exchange } from '../../broker/public.ts';
import { type Connection, covers, labelOf } from '../connections/connection.ts';
import type { Connections } from '../connections/store.ts';
import type { GitReaders, Reading, ReadingRequest } from '../public.ts';
import { addressOfRemote, keyOf, sshAliasesOf } from '../repository/address.ts';
import { isDownload, LFS_TYPE, withoutLogins } from './lfs.ts';
import { routeOf } from './routes.ts';
import { basic, sendSigned } from './signing.ts';

interface Dependencies {
  broker: Broker;
  connections: Connections;
}

interface Grant {
  connectionId: string;
  /** The key of the one repository. Absent: all that the connection covers. */
  only?: string;
}

/** Lets a workspace in which nobody works yet fetch with an owner's connection. It needs no pass, and can never push. */
export class Readers implements GitReaders {
  private readonly grants = new Map<string, Grant>();

  constructor(private readonly deps: Dependencies) {}

  check(reference: string, url: string): void {
    this.resolve(reference, url);
  }

  allow(workspaceId: string, { connection: reference, url, othersToo }: ReadingRequest): Reading {
    const { connection, key } = this.resolve(reference, url);
    this.grants.set(workspaceId, { connectionId: connection.id, only: othersToo ? undefined : key });
    const aliases = sshAliasesOf(connection);
    const rewrites = aliases.flatMap((alias, index) => [
      [`GIT_CONFIG_KEY_${index}`, `url.${connection.url}/.insteadOf`],
      [`GIT_CONFIG_VALUE_${index}`, alias],
    ]);
    return {
      env: { GIT_CONFIG_COUNT: `${aliases.length}`, ...Object.fromEntries(rewrites) },
      end: () => {
        if (this.grants.delete(workspaceId)) void this.deps.broker.refresh();
      },
    };
  }

  hostsOf({ id }: Workspace): BrokeredHost[] {
    const connection = this.connectionOf(id);
    if (!connection) return [];
    return [{ origin: new URL(connection.url).origin, handle: (exchange) => this.handle(exchange, connection) }];
  }

  private async handle(exchange: Exchange, connection: Connection): Promise<void> {
    const { id } = exchange.workspace;
    const route = routeOf(connection, exchange.method, exchange.target);
    const only = this.grants.get(id)?.only;
    if (!route || !covers(connection, route.address.path) || (only && only !== keyOf(route.address))) return;
    if (route.kind !== 'read' && !(route.kind === 'batch' && (await isDownload(exchange)))) return;
    const reply = await sendSigned(exchange, route, {
      connection,
      token: this.deps.connections.tokenOf(connection),
      isAuthorized: () => this.connectionOf(id)?.id === connection.id,
    });
    if (route.kind !== 'batch' || reply.status >= 300) return exchange.relay(reply);
    const body = await withoutLogins(reply, connection, basic('berth', 'none'));
    await exchange.answer(reply.status, body, { 'content-type': LFS_TYPE });
  }

  private connectionOf(workspaceId: string): Connection | undefined {
    const grant = this.grants.get(workspaceId);
    return grant && this.ofOwners().find(({ id }) => id === grant.connectionId);
  }

  private ofOwners(): Connection[] {
    return this.deps.connections.all().filter(({ holder }) => holder.role === 'owner');
  }

  private resolve(reference: string, url: string): { connection: Connection; key: string } {
    const connection = this.ofOwners().find(({ holder, name }) => `${holder.name}/${name}` === reference);
    if (!connection) {
      throw new BerthError(
        'E_NOT_FOUND',
        `No owner has the git connection "${reference}". Name one as owner/connection: \`berth git list\` shows yours.`,
      );
    }
    const address = addressOfRemote(connection, url);
    if (address && covers(connection, address.path)) return { connection, key: keyOf(address) };
    throw new BerthError('E_DENIED', `${labelOf(connection)} does not reach ${url}. Name another, or widen that one.`);
  }
}
