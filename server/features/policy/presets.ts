import type { Tool } from '../../kernel/tools/tool.ts';
import type { Preset, Tier } from './document.ts';

/** Goes by a tool's annotations, so that a new tool has a tier without being listed. */
export function presetTier(preset: Preset, { noteworthy, annotations }: Tool): Tier {
  if (preset === 'autonomous') return noteworthy ? 'notify' : 'open';
  if (annotations.readOnlyHint && !noteworthy) return 'open';
  if (preset === 'read-only') return 'deny';
  return noteworthy || annotations.destructiveHint || annotations.openWorldHint ? 'ask' : 'notify';
}
