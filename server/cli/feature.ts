import type { Core } from '../core.ts';
import type { Feature } from '../feature.ts';

/** What `berth doctor`, `connect` and `backup` ask of the server. */
export function operatorFeature(_core: Core, _features: () => Feature[]): Feature {
  return {};
}
