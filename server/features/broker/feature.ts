import type { Logger } from 'pino';
import type { Guard } from '../../kernel/access/guard.ts';
import type { Events } from '../../kernel/events.ts';
import { defineFeature } from '../../kernel/feature.ts';
import type { Members } from '../../kernel/identity/members.ts';
import type { KeyValueStore } from '../../kernel/store/key-value-store.ts';
import type { Vault } from '../../kernel/store/vault.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import { destinationOf } from '../../lib/network/hosts.ts';
import type { Egress } from '../egress/public.ts';
import { Authority } from './authority.ts';
import { Connections } from './connections.ts';
import { Forges } from './forges.ts';
import { Onward } from './onward.ts';
import { Passes } from './passes.ts';
import type { Broker } from './service.ts';
import { Sources } from './sources.ts';

interface Dependencies {
  log: Logger;
  installationId: string;
  keyValues: KeyValueStore;
  vault: Vault;
  members: Members;
  workspaces: Workspaces;
  guard: Guard;
  events: Events;
  egress: Egress;
}

export const brokerFeature = defineFeature((deps: Dependencies) => {
  const { egress, events, log, guard } = deps;
  const authority = new Authority(deps);
  const passes = new Passes(deps);
  const sources = new Sources(deps.workspaces);
  const forges = new Forges();
  const onward = new Onward(egress.authorities);
  const connections = new Connections({ log, guard, egress, authority, passes, onward, sources });

  egress.intercept({
    destinationsOf: (workspace) => sources.destinationsOf(workspace),
    identity: () => authority.identity(),
    serve: (workspace, destination, stream) => connections.serve(workspace, destination, stream),
  });

  const broker: Broker = {
    use: (source) => sources.add(source),
    refresh(): Promise<void> {
      events.emit('access.changed');
      return egress.refresh();
    },
    passFor: (workspace, actor) => passes.issue(workspace, actor),
    fetch: (url, options = {}) =>
      onward.fetch(url, (signal) => egress.connectServer(destinationOf(url), signal, options.workspace), options),
    addForges: (origins) => forges.add(origins),
    isForge: (origin) => forges.includes(origin),
  };
  return { provides: { broker } };
});
