import type { Core } from '../core.ts';
import type { Feature } from '../feature.ts';
import { connectionsCheck } from './connections/checks.ts';
import { Connections } from './connections/store.ts';
import { notionEndpoints } from './endpoints.ts';

export function notionFeature(core: Core): Feature {
  const connections = new Connections(core);
  return {
    endpoints: notionEndpoints(core, connections),
    checks: [connectionsCheck(core.settings, connections)],
  };
}
