import type { Server } from 'node:http';
import { z } from 'zod';
import type { Core } from '../../app/kernel.ts';
import type { Feature } from '../../kernel/feature.ts';
import { endpoint } from '../../kernel/http/endpoint.ts';
import { failed, finding, ok, type Verdict } from '../../lib/check.ts';
import { VERSION } from '../../lib/version.ts';
import { connectEndpoint } from '../connect/endpoint.ts';
import { machineChecks } from './machine-checks.ts';
import { reachChecks } from './reach-checks.ts';
import { runChecks } from './run-checks.ts';

/** What `berth doctor` and `berth connect` ask of the server. */
export function operatorFeature(core: Core, features: () => Feature[]): Feature {
  let server: Server | undefined;
  const isListening = (): boolean => server?.listening ?? false;
  const checkServer = (): Verdict =>
    isListening()
      ? ok(`Berth ${VERSION} listens on ${core.addresses.localUrl}`)
      : failed(
          `No server runs on ${core.settings.BERTH_DATA_DIR}.`,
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
        ...machineChecks(core),
        ...reachChecks(core, isListening),
        ...features().flatMap((feature) => feature.checks ?? []),
      ];
      return { findings: await runChecks(checks, core.log) };
    },
  });
  return {
    endpoints: [doctor, connectEndpoint(core, isListening)],
    routes(app): void {
      server = app.server;
    },
  };
}
