import type { Core } from '../../app/kernel.ts';
import type { Feature } from '../../kernel/feature.ts';
import { clientsEndpoint, LatestCalls } from '../connect/first-run.ts';
import { fileEndpoints } from '../files/endpoints.ts';
import { processEndpoints } from '../processes/endpoints.ts';
import { registerPages } from './pages.ts';

/** Serves the web console, and the parts of the JSON API that no other feature has. */
export function consoleFeature(core: Core): Feature {
  const latestCalls = new LatestCalls(core);
  return {
    step: latestCalls.step,
    endpoints: [clientsEndpoint(), latestCalls.endpoint(), ...fileEndpoints(core), ...processEndpoints(core)],
    routes: registerPages,
  };
}
