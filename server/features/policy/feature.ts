import type { Logger } from 'pino';
import type { Guard } from '../../kernel/access/guard.ts';
import type { Pauses } from '../../kernel/access/pauses.ts';
import type { Addresses } from '../../kernel/addresses.ts';
import type { AuditLog } from '../../kernel/audit/log.ts';
import type { Catalog } from '../../kernel/calls/catalog.ts';
import type { Tasks } from '../../kernel/calls/tasks.ts';
import type { Events } from '../../kernel/events.ts';
import { defineFeature } from '../../kernel/feature.ts';
import { withoutMasking } from '../../kernel/http/endpoint.ts';
import type { Credentials } from '../../kernel/identity/credentials.ts';
import type { Masking } from '../../kernel/masking/masking.ts';
import type { Database } from '../../kernel/store/database.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import { Allowances } from './approvals/allowances.ts';
import { Approvals } from './approvals/approvals.ts';
import { ApprovalDesk } from './approvals/desk.ts';
import { approvalEndpoints } from './approvals/endpoints.ts';
import { registerApprovalPage } from './approvals/page.ts';
import { CommandPolicy } from './command-policy.ts';
import { policyEndpoints } from './endpoints.ts';
import { Enforcer, type PolicyServices } from './enforcer.ts';
import { Policies } from './policies.ts';
import type { Judge } from './rules/judge.ts';
import type { PolicySettings } from './settings.ts';

interface Dependencies {
  settings: PolicySettings;
  log: Logger;
  database: Database;
  audit: AuditLog;
  masking: Masking;
  addresses: Addresses;
  credentials: Credentials;
  workspaces: Workspaces;
  pauses: Pauses;
  guard: Guard;
  catalog: Catalog;
  tasks: Tasks;
  events: Events;
}

export const policyFeature = defineFeature((deps: Dependencies) => {
  const { database, catalog, workspaces } = deps;
  const policies = new Policies(deps);

  const allowances = new Allowances(database, deps.masking);
  const approvals = new Approvals(deps, allowances);

  let loadedJudge: Promise<Judge> | undefined;
  function judge(): Promise<Judge> {
    loadedJudge ??= import('./rules/judge.ts').then(({ Judge }) => new Judge());
    return loadedJudge;
  }
  const services: PolicyServices = { deps, policies, approvals, allowances, judge };
  const desk = new ApprovalDesk(approvals, allowances);
  const commandPolicy = new CommandPolicy(services, desk);

  catalog.listOnly((caller, tool) => policies.offers(caller, tool));

  workspaces.use({
    forked: (fork, source) => policies.inherit(fork, source),
    purged(id) {
      for (const records of [policies, allowances]) records.forget(id);
    },
  });

  return {
    provides: { approvals: desk, commandPolicy },
    steps: { policy: new Enforcer(services).step },
    endpoints: [...withoutMasking(policyEndpoints(services, commandPolicy)), ...approvalEndpoints(services)],
    routes: (app) => registerApprovalPage(app, approvals),
    instructions(caller): string | undefined {
      const orders = policies.ofCaller(caller).ordersFor(caller.name);
      return orders && `\nStanding orders from the people who run this workspace:\n${orders}\n`;
    },
    describe(workspace, caller): Record<string, unknown> {
      const policy = policies.at(workspace);
      const waiting = approvals
        .list(caller.member, false)
        .filter((each) => each.workspace === workspace.name)
        .map(({ tool, member, taskId, url }) => ({ tool, member, taskId, url }));
      return {
        policy: policy.preset,
        standingOrders: policy.ordersFor(caller.name),
        waitingApprovals: waiting.length > 0 ? waiting : undefined,
      };
    },
    banner(): string[] {
      const { preset } = policies.at();
      const consequence = preset === 'careful' ? ': changes wait for `berth approvals`' : '';
      const lines = preset === 'autonomous' ? [] : [`The policy is ${preset}${consequence}. BERTH_POLICY sets it.`];
      return [...lines, ...policies.warnings().map((warning) => `Policy      ${warning}`)];
    },
    checkSettings: () => policies.checkConfigured(),
  };
});
