import type { Tool } from '../../kernel/tools/tool.ts';
import type { Preset, Tier } from './document.ts';

/** What a person wants to hear of even from an agent that works alone: it opens or removes a workspace. */
const NOTEWORTHY = new Set(['share_preview', 'share_file', 'request_upload', 'delete_workspace']);

/** Goes by a tool's annotations, so that a new tool has a tier without being listed. */
export function presetTier(preset: Preset, { name, annotations }: Tool): Tier {
  const isNoteworthy = NOTEWORTHY.has(name);
  if (preset === 'autonomous') return isNoteworthy ? 'notify' : 'open';
  if (annotations.readOnlyHint && !isNoteworthy) return 'open';
  if (preset === 'read-only') return 'deny';
  return isNoteworthy || annotations.destructiveHint || annotations.openWorldHint ? 'ask' : 'notify';
}
