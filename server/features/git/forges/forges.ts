import type { Workspace } from '../../../kernel/workspaces/workspace.ts';
import type { Broker } from '../../broker/public.ts';
import { type Connection, type ForgeKind, labelOf } from '../connections/connection.ts';
import type { Connections } from '../connections/store.ts';
import type { Send } from './api.ts';
import type { TokenOwner } from './failures.ts';
import type { Forge } from './forge.ts';
import { gitea } from './gitea.ts';
import { github } from './github.ts';
import { gitlab } from './gitlab.ts';

const CLIENTS: Record<ForgeKind, (owner: TokenOwner, send: Send) => Forge> = { github, gitlab, gitea };

/** What stands for the token in a reply that echoed it. */
export const WITHHELD = 'withheld-by-berth';

interface Context {
  /** Its private hosts may be reached too. */
  workspace?: Workspace;
  signal?: AbortSignal;
}

export function ownerOf(connection: Connection): TokenOwner {
  return { kind: connection.kind, url: connection.url, label: labelOf(connection) };
}

/** Gives the server its own way to a forge's API, through the address guard. */
export class Forges {
  constructor(
    private readonly broker: Broker,
    private readonly connections: Connections,
  ) {}

  of(connection: Connection, context: Context = {}): Forge {
    return this.withToken(ownerOf(connection), this.connections.tokenOf(connection), context);
  }

  withToken(owner: TokenOwner, token: string, context: Context = {}): Forge {
    return CLIENTS[owner.kind](owner, async ({ url, headers, ...request }) => {
      const options = { ...request, ...context, headers: { ...headers, authorization: `Bearer ${token}` } };
      const reply = await this.broker.fetch(url, options);
      return { status: reply.status, headers: reply.headers, text: reply.body.toString().replaceAll(token, WITHHELD) };
    });
  }
}
