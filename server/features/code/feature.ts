import type { Core } from '../../app/kernel.ts';
import type { Feature } from '../../kernel/feature.ts';
import { languageServerFor } from './language-servers.ts';
import { codeTools } from './tools.ts';

export function codeFeature({ settings }: Core): Feature {
  return { tools: codeTools((path) => languageServerFor(settings, path)) };
}
