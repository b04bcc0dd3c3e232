import type { Core } from '../core.ts';
import type { Feature } from '../feature.ts';
import { codeTools } from '../tools/code.ts';
import { languageServerFor } from './language-servers.ts';

export function codeFeature({ settings }: Core): Feature {
  return { tools: codeTools((path) => languageServerFor(settings, path)) };
}
