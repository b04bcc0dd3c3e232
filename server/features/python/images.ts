import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import type { ToolResult, WorkspaceToolContext } from '../../kernel/tools/tool.ts';

const MAX_IMAGES = 4;

interface Shown {
  images: NonNullable<ToolResult['images']>;
  notes: string[];
}

/** The first pictures, in a size that models accept. One that cannot be shown costs a note, and never the result. */
export async function imagesOf(files: string[], { workspace, isHidden }: WorkspaceToolContext): Promise<Shown> {
  const shown: Shown = { images: [], notes: [] };
  for (const path of files.slice(0, MAX_IMAGES)) {
    try {
      if (isHidden?.(path)) throw new BerthError('E_DENIED', 'The policy guards it.');
      const { mimeType, base64 } = await workspace.call('files.readImage', { path });
      shown.images.push({ mimeType, base64 });
    } catch (error) {
      if (!(error instanceof BerthError)) throw error;
      shown.notes.push(`${path} is not shown. ${error.message}`);
    }
  }
  if (files.length > MAX_IMAGES) shown.notes.push(`The first ${MAX_IMAGES} are shown. read_image shows the others.`);
  return shown;
}
