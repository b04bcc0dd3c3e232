import { BerthError } from '../../../../sandbox-image/protocol/errors.ts';
import type { CallPreview } from '../../../kernel/tools/traits.ts';
import type { Workspace } from '../../../kernel/workspaces/workspace.ts';

const PREVIEW_TIMEOUT_MS = 10_000;

const LARGEST_COMPARED_FILE = 1024 * 1024;

/** The diff of a write against the file as it is now. */
export async function previewWrite(
  { path, content, append }: { path: string; content: string; append?: boolean },
  workspace: Workspace,
): Promise<CallPreview> {
  if (content.length > LARGEST_COMPARED_FILE) throw new BerthError('E_TOO_LARGE', 'The new text is over 1 MB.');
  const before = append ? '' : await currentText(workspace, path);
  const { compareTexts } = await import('../../../lib/diff/compare.ts');
  const header = `--- ${before === undefined ? '/dev/null' : path}\n+++ ${path}${append ? '\tappended' : ''}\n`;
  const hunks = content === (before ?? '') ? '' : `${await compareTexts(before ?? '', content)}\n`;
  return { kind: 'diff', text: header + hunks };
}

async function currentText(workspace: Workspace, path: string): Promise<string | undefined> {
  const parts: Buffer[] = [];
  try {
    for (let offset = 0; ; ) {
      const wanted = { path, offset, length: LARGEST_COMPARED_FILE };
      const { base64, size } = await workspace.call('files.readBytes', wanted, { timeoutMs: PREVIEW_TIMEOUT_MS });
      if (size > LARGEST_COMPARED_FILE) throw new BerthError('E_TOO_LARGE', 'The file that it replaces is over 1 MB.');
      const part = Buffer.from(base64, 'base64');
      parts.push(part);
      offset += part.length;
      if (offset >= size || part.length === 0) return Buffer.concat(parts).toString();
    }
  } catch (error) {
    if (error instanceof BerthError && error.code === 'E_NOT_FOUND') return undefined;
    throw error;
  }
}
