import type { Logger } from 'pino';
import { z } from 'zod';
import type { Addresses } from '../../kernel/addresses.ts';
import { defineFeature, type Feature } from '../../kernel/feature.ts';
import { endpoint } from '../../kernel/http/endpoint.ts';
import type { Tokens } from '../../kernel/identity/tokens.ts';
import type { Database } from '../../kernel/store/database.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import { failed, finding, ok, type Verdict } from '../../lib/check.ts';
import { VERSION } from '../../lib/version.ts';
import type { IngressSettings } from '../ingress/public.ts';
import { machineChecks } from './machine-checks.ts';
import { reachChecks } from './reach-checks.ts';
import { runChecks } from './run-checks.ts';

interface Dependencies {
  settings: IngressSettings;
  log: Logger;
  database: Database;
  addresses: Addresses;
  tokens: Tokens;
  workspaces: Workspaces;
  features(): Feature[];
}

export const doctorFeature = defineFeature((deps: Dependencies) => {
  const checkServer = (): Verdict =>
    deps.addresses.isListening
      ? ok(`Berth ${VERSION} listens on ${deps.addresses.localUrl}`)
      : failed(
          `No server runs on ${deps.settings.BERTH_DATA_DIR}.`,
          'Start it with `berth serve`. Under Compose: `docker compose up -d`, then `docker compose exec server berth doctor`.',
        );
  const doctor = endpoint({
    method: 'POST',
    path: '/api/doctor',
    access: 'owner',
    summary: 'Checks the installation, and names a remedy for each failure',
    input: {},
    output: z.object({ findings: z.array(finding) }),
    async handle() {
      const checks = [
        { name: 'server', run: checkServer },
        ...machineChecks(deps),
        ...reachChecks(deps),
        ...deps.features().flatMap((feature) => feature.checks ?? []),
      ];
      return { findings: await runChecks(checks, deps.log) };
    },
  });
  return {
    endpoints: [doctor],
  };
});
