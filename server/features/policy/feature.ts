import type { Core } from '../../app/kernel.ts';
import { describePause, Pauses } from '../../kernel/access/pauses.ts';
import type { Feature } from '../../kernel/feature.ts';
import { activityEndpoints } from '../activity/endpoints.ts';
import { Feeds } from '../activity/feed.ts';
import { compactTools } from '../compact/tools.ts';
import { delegateTask } from '../delegate/delegate-task.ts';
import { Allowances } from './approvals/allowances.ts';
import { Approvals } from './approvals/approvals.ts';
import { approvalEndpoints } from './approvals/endpoints.ts';
import { registerApprovalPage } from './approvals/page.ts';
import { policyEndpoints } from './endpoints.ts';
import { Enforcer, type PolicyServices } from './enforcer.ts';
import { Policies } from './policies.ts';
import type { Judge } from './rules/judge.ts';
import { Webhook } from './webhook.ts';

export function policyFeature(core: Core): Feature {
  const { database, dispatcher, catalog, workspaces, masks } = core;
  const policies = new Policies(core);
  const pauses = new Pauses(database);
  const allowances = new Allowances(database);
  const webhook = new Webhook(core.settings, core.log);
  const approvals = new Approvals(core, allowances, webhook);
  const feeds = new Feeds(masks.apply);
  let loadedJudge: Promise<Judge> | undefined;
  function judge(): Promise<Judge> {
    loadedJudge ??= import('./rules/judge.ts').then(({ Judge }) => new Judge());
    return loadedJudge;
  }
  const services: PolicyServices = { core, policies, pauses, approvals, allowances, feeds, webhook, judge };

  catalog.listOnly((caller, tool) => policies.offers(caller, tool));
  // Once the call has left for its workspace, or the reply for its agent, so that neither waits for the feed.
  dispatcher.on('started', (call) => setImmediate(feeds.record, call));
  dispatcher.on('finished', (...finished) => setImmediate(feeds.record, ...finished));
  pauses.on('changed', (workspaceId) => feeds.of(workspaceId).changes.advance());
  workspaces.use({
    forked: (fork, source) => policies.inherit(fork, source),
    purged(id) {
      for (const records of [policies, allowances]) records.forget(id);
      pauses.resume(id);
      feeds.forget(id);
    },
  });

  return {
    tools: [delegateTask(core), ...compactTools(catalog)],
    step: new Enforcer(services).step,
    endpoints: [...policyEndpoints(services), ...approvalEndpoints(services), ...activityEndpoints(services)],
    routes: (app) => registerApprovalPage(app, approvals),
    instructions(caller): string | undefined {
      const orders = policies.ofCaller(caller).ordersFor(caller.name);
      return orders && `\nStanding orders from the people who run this workspace:\n${orders}\n`;
    },
    describe(workspace, caller): Record<string, unknown> {
      const policy = policies.at(workspace);
      const pause = pauses.of(workspace.id);
      return {
        policy: policy.preset,
        standingOrders: policy.ordersFor(caller.name),
        paused: pause && describePause(pause),
      };
    },
    banner(): string[] {
      const { preset } = policies.at();
      const consequence = preset === 'careful' ? ': changes wait for `berth approvals`' : '';
      return preset === 'autonomous' ? [] : [`The policy is ${preset}${consequence}. BERTH_POLICY sets it.`];
    },
    start: () => policies.checkConfigured(),
    close: () => webhook.close(),
  };
}
