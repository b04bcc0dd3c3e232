import type { Core } from '../core.ts';
import type { Feature } from '../feature.ts';
import { fileEndpoints } from './file-endpoints.ts';
import { clientsEndpoint, LatestCalls } from './first-run.ts';
import { registerPages } from './pages.ts';
import { processEndpoints } from './process-endpoints.ts';

/** Serves the web console, and the parts of the JSON API that no other feature has. */
export function consoleFeature(core: Core): Feature {
  const latestCalls = new LatestCalls(core);
  return {
    step: latestCalls.step,
    endpoints: [clientsEndpoint(), latestCalls.endpoint(), ...fileEndpoints(core), ...processEndpoints(core)],
    routes: registerPages,
  };
}
