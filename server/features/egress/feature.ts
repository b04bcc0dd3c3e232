import type { Guard } from '../../kernel/access/guard.ts';
import type { AuditLog } from '../../kernel/audit/log.ts';
import { defineFeature } from '../../kernel/feature.ts';
import { withoutMasking } from '../../kernel/http/endpoint.ts';
import type { Masking } from '../../kernel/masking/masking.ts';
import type { Database } from '../../kernel/store/database.ts';
import { type Link, unlessUnsupported } from '../../kernel/workspaces/link.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import { AddressGuard } from '../../lib/network/address-guard.ts';
import { systemNetwork } from '../../lib/network/system-network.ts';
import { egressEndpoints } from './endpoints.ts';
import { Gateway } from './gateway.ts';
import { modeInForce, PROXY_VARIABLES, refuseUnenforceableModes, usesProxy } from './modes.ts';
import { Refusals } from './refusals.ts';
import { NetworkRules } from './rules.ts';
import type { EgressSettings } from './settings.ts';
import { refusalNotices } from './step.ts';
import { serveTunnels } from './tunnel-session.ts';

const REOPEN_DELAY_MS = 500;
const HOSTS_DESCRIBED = 50;

interface Dependencies {
  settings: EgressSettings;
  database: Database;
  audit: AuditLog;
  masking: Masking;
  workspaces: Workspaces;
  guard: Guard;
}

export const egressFeature = defineFeature((deps: Dependencies) => {
  const { workspaces, settings } = deps;
  const { runtime } = workspaces;
  refuseUnenforceableModes(runtime, settings);
  const rules = new NetworkRules(deps.database, settings);
  const refusals = new Refusals(deps);
  const gateway = new Gateway(new AddressGuard(systemNetwork(settings)), rules, refusals);
  const isProxied = (workspace: Workspace): boolean => usesProxy(modeInForce(runtime, workspace));

  async function openSession(workspace: Workspace, link: Link): Promise<void> {
    const opened = await unlessUnsupported(link.open('egress.session', {}));
    if (!opened) return;
    serveTunnels(opened.stream, (destination, signal) => gateway.connect(workspace, destination, signal));
    // The session can fail while its link lasts. If it cannot be opened again, the next call makes a new link.
    const reopen = (): unknown => link.isOpen && openSession(workspace, link).catch(() => link.close());
    opened.stream.once('close', () => setTimeout(reopen, REOPEN_DELAY_MS).unref());
  }

  workspaces.use({
    environment: (workspace) => (isProxied(workspace) ? PROXY_VARIABLES : {}),
    linked: (workspace, link) => (isProxied(workspace) ? openSession(workspace, link) : undefined),
    forked: (workspace, source) => rules.copy(source.id, workspace.id),
    purged(id): void {
      rules.purge(id);
      refusals.forget(id);
    },
  });

  return {
    endpoints: withoutMasking(egressEndpoints({ workspaces, guard: deps.guard, rules, refusals, gateway })),
    steps: { network: refusalNotices(refusals) },
    describe(workspace): Record<string, unknown> {
      if (!isProxied(workspace)) return {};
      const { allowHosts, privateHosts } = rules.hostsOf(workspace);
      const isListed = workspace.definition.settings.network === 'allowlist';
      return {
        proxy: `${PROXY_VARIABLES.HTTPS_PROXY}, already in HTTP_PROXY and HTTPS_PROXY, is the only way out`,
        allowHosts: isListed ? allowHosts.slice(0, HOSTS_DESCRIBED) : undefined,
        privateHosts: privateHosts.length > 0 ? privateHosts.slice(0, HOSTS_DESCRIBED) : undefined,
      };
    },
    banner: () => [
      runtime.description.isolation === 'none'
        ? 'Network     NOT FENCED: without a sandbox, commands reach all that this machine does.'
        : `Network     ${settings.BERTH_NETWORK}, unless a workspace says otherwise`,
    ],
  };
});
