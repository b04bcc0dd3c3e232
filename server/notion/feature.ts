import type { Core } from '../core.ts';
import type { Feature } from '../feature.ts';

export function notionFeature(_core: Core): Feature {
  return {};
}
