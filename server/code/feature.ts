import type { Core } from '../core.ts';
import type { Feature } from '../feature.ts';

export function codeFeature(_core: Core): Feature {
  return {};
}
