import type { Guard } from '../../kernel/access/guard.ts';
import type { Pauses } from '../../kernel/access/pauses.ts';
import type { AuditLog } from '../../kernel/audit/log.ts';
import type { Events } from '../../kernel/events.ts';
import { defineFeature } from '../../kernel/feature.ts';
import { withoutMasking } from '../../kernel/http/endpoint.ts';
import type { Members } from '../../kernel/identity/members.ts';
import type { Masking } from '../../kernel/masking/masking.ts';
import type { Database } from '../../kernel/store/database.ts';
import type { Vault } from '../../kernel/store/vault.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import type { Broker } from '../broker/public.ts';
import type { Egress } from '../egress/public.ts';
import type { ApprovalDesk } from '../policy/public.ts';
import { ConnectionAccess } from './connections/access.ts';
import { connectionsCheck } from './connections/checks.ts';
import { connectionEndpoints } from './connections/endpoints.ts';
import { GitEnvironment } from './connections/environment.ts';
import { Connections } from './connections/store.ts';
import { Forges } from './forges/forges.ts';
import type { GitReaders, Repositories } from './public.ts';
import { openPullRequest } from './pull-requests/open-pull-request.ts';
import { Proposals } from './pull-requests/proposals.ts';
import { readPullRequest } from './pull-requests/read-pull-request.ts';
import { PullRequestRecords } from './pull-requests/records.ts';
import { Branches } from './push/branches.ts';
import { ruleEndpoints } from './push/endpoints.ts';
import { Pushes } from './push/pushes.ts';
import { RuleStore } from './push/rules.ts';
import { statusEndpoint } from './repository/endpoint.ts';
import { RepositoryReader } from './repository/status.ts';
import { summarize } from './repository/summary.ts';
import { Readers } from './wire/readers.ts';
import { GitRelay } from './wire/relay.ts';

interface Dependencies {
  database: Database;
  vault: Vault;
  audit: AuditLog;
  masking: Masking;
  members: Members;
  workspaces: Workspaces;
  pauses: Pauses;
  guard: Guard;
  events: Events;
  approvals: ApprovalDesk;
  egress: Egress;
  broker: Broker;
}

export const gitFeature = defineFeature((deps: Dependencies) => {
  const { database, workspaces, broker } = deps;
  const connections = new Connections(deps);
  const access = new ConnectionAccess(deps, connections);
  const forges = new Forges(broker, connections);
  const rules = new RuleStore(database);
  const branches = new Branches(deps);
  const pushes = new Pushes(deps, rules, branches, forges);
  const records = new PullRequestRecords(database);
  const repositories = new RepositoryReader({ workspaces, access, records });
  const services = { ...deps, connections, access, forges, rules, branches, pushes, records, repositories };
  const environment = new GitEnvironment(services);
  const relay = new GitRelay(services);
  const readers = new Readers(services);

  broker.addForges(() => connections.all().map(({ url }) => new URL(url).origin));
  broker.use((workspace) =>
    access.of(workspace).map((site) => ({
      origin: new URL(site.url).origin,
      handle: (exchange) => relay.handle(exchange, site),
    })),
  );
  broker.use((workspace) => readers.hostsOf(workspace));
  // Unsharing a workspace or removing a member can give it a connection, whose host its programs must then trust.
  deps.events.on('access.changed', () => void deps.egress.refresh());
  workspaces.use({
    linked: (workspace) => environment.forget(workspace),
    environmentFor: (workspace, actor) => environment.variablesFor(workspace, actor),
    summarize: (workspace, member) => summarize(services, workspace, member),
    unsavedWork: (workspace) => repositories.unpushedWork(workspace),
    forked(fork, source): void {
      rules.change(fork.id, rules.edited(source.id));
      branches.inherit(fork.id, source.id, connections.all());
    },
    purged(id): void {
      for (const store of [connections, rules, branches, records]) store.forget(id);
    },
  });

  return {
    provides: { repositories: repositories as Repositories, gitReaders: readers as GitReaders },
    tools: [openPullRequest(access, new Proposals(services)), readPullRequest(services)],
    endpoints: [
      ...withoutMasking([...connectionEndpoints(services), ...ruleEndpoints(services)]),
      statusEndpoint(services),
    ],
    checks: [connectionsCheck(forges, connections)],
    describe: async (workspace, { member }) => (await summarize(services, workspace, member)).fields,
  };
});
