import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import { type Destination, destinationOf, formatDestination } from '../../lib/network/hosts.ts';
import type { BrokeredHost, HostSource } from './service.ts';

/** The hosts that features have brokered, by workspace. */
export class Sources {
  private readonly sources: HostSource[] = [];

  constructor(private readonly workspaces: Workspaces) {}

  add(source: HostSource): void {
    this.sources.unshift(source);
  }

  of(workspace: Workspace): BrokeredHost[] {
    if (this.workspaces.byId(workspace.id) !== workspace) return [];
    return this.sources.flatMap((source) => source(workspace));
  }

  /** Each as `host:port`. */
  destinationsOf(workspace: Workspace): string[] {
    return [...new Set(this.of(workspace).map(addressOf))];
  }

  at(workspace: Workspace, destination: Destination): BrokeredHost[] {
    return this.of(workspace).filter((host) => addressOf(host) === formatDestination(destination));
  }
}

function addressOf({ origin }: BrokeredHost): string {
  return formatDestination(destinationOf(new URL(origin)));
}
