import type { Logger } from 'pino';
import { PROXY_PORT, proxyEnvironment } from '../../../sandbox-image/protocol/proxy.ts';
import type { Guard } from '../../kernel/access/guard.ts';
import type { AuditLog } from '../../kernel/audit/log.ts';
import { defineFeature } from '../../kernel/feature.ts';
import { withoutMasking } from '../../kernel/http/endpoint.ts';
import type { Masking } from '../../kernel/masking/masking.ts';
import type { Database } from '../../kernel/store/database.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import { AddressGuard } from '../../lib/network/address-guard.ts';
import { systemNetwork } from '../../lib/network/system-network.ts';
import { readAuthorities } from './authorities.ts';
import { egressEndpoints } from './endpoints.ts';
import { Gateway } from './gateway.ts';
import { modeInForce, refuseUnenforceableModes, usesProxy } from './modes.ts';
import { Refusals } from './refusals.ts';
import { NetworkRules } from './rules.ts';
import type { Egress } from './service.ts';
import { Sessions } from './sessions.ts';
import type { EgressSettings } from './settings.ts';
import { networkStep } from './step.ts';

const PROXY_VARIABLES = proxyEnvironment(PROXY_PORT);
const HOSTS_DESCRIBED = 50;

interface Dependencies {
  log: Logger;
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

  const authorities = readAuthorities(settings.BERTH_CA_FILE);
  const sessions = new Sessions({ log: deps.log, runtime, gateway, refusals, authorities });
  const egress: Egress = {
    authorities,
    intercept(interceptor): void {
      sessions.interceptor = interceptor;
    },
    refresh: async () => void (await Promise.all(workspaces.all().map((workspace) => sessions.update(workspace)))),
    connect: (workspace, destination, signal) => gateway.connect(workspace, destination, signal),
    connectServer: (destination, signal, workspace) => gateway.connectServer(destination, signal, workspace),
    tell: (workspace, message) => refusals.tell(workspace, message),
  };

  workspaces.use({
    environment: (workspace) => (isProxied(workspace) ? PROXY_VARIABLES : {}),
    linked: (workspace, link) => sessions.begin(workspace, link),
    forked: (workspace, source) => rules.copy(source.id, workspace.id),
    purged(id): void {
      rules.purge(id);
      refusals.forget(id);
    },
  });

  return {
    provides: { egress },
    endpoints: withoutMasking(egressEndpoints({ workspaces, guard: deps.guard, rules, refusals, gateway })),
    steps: { network: networkStep({ runtime, refusals, sessions }) },
    describe(workspace): Record<string, unknown> {
      if (!isProxied(workspace)) return {};
      const { allowHosts, privateHosts } = rules.hostsOf(workspace);
      const isListed = workspace.definition.settings.network === 'allowlist';
      return {
        proxy: `${PROXY_VARIABLES.HTTPS_PROXY}, already in HTTP_PROXY and HTTPS_PROXY, is the only way out. For a database client, \`berth-tunnel HOST:PORT\` prints a port on 127.0.0.1 that leads there`,
        allowHosts: isListed ? allowHosts.slice(0, HOSTS_DESCRIBED) : undefined,
        privateHosts: privateHosts.length > 0 ? privateHosts.slice(0, HOSTS_DESCRIBED) : undefined,
      };
    },
    checkSettings: () => refuseUnenforceableModes(runtime, settings),
    banner: () => [
      runtime.description.isolation === 'none'
        ? 'Network     NOT FENCED: without a sandbox, commands reach all that this machine does.'
        : `Network     ${settings.BERTH_NETWORK}, unless a workspace says otherwise`,
    ],
  };
});
