import { BerthError } from '../errors.ts';
import { BEGIN_MARKER, parseEnvelope } from './envelope.ts';
import type { FilePatch } from './model.ts';
import { parseUnified } from './unified.ts';

const MAX_PATCH_FILES = 1000;

/** Reads a unified diff or a `*** Begin Patch` block. Text around it, such as a code fence, is passed over. */
export function parsePatch(patch: string): FilePatch[] {
  const lines = patch.replace(/^\uFEFF/, '').split(patch.includes('\n') ? /\r?\n/ : '\r');
  if (lines.at(-1) === '') lines.pop();
  const start = lines.findIndex((line) => BEGIN_MARKER.test(line) || /^(diff --git |@@)/.test(line));
  const files = BEGIN_MARKER.test(lines[start] ?? '') ? parseEnvelope(lines, start) : parseUnified(lines);
  if (files.length > MAX_PATCH_FILES) {
    throw new BerthError('E_TOO_LARGE', `A patch may change ${MAX_PATCH_FILES} files. Split it, or use \`git apply\`.`);
  }
  const idle = files.find(
    (file) => file.action === 'update' && !file.hunks.length && !file.moveTo && file.executable === undefined,
  );
  if (idle) throw new BerthError('E_INVALID_ARGUMENT', `The patch names ${idle.path} but has no "@@" hunk for it.`);
  if (files.length > 0) return files;
  throw new BerthError(
    'E_INVALID_ARGUMENT',
    'The patch names no file. It is either a unified diff ("--- a/path", "+++ b/path", "@@" hunks) or a block from "*** Begin Patch" to "*** End Patch", with nothing indented.',
  );
}

/** Every path that a patch would touch. One that does not parse touches none: the daemon refuses it too. */
export function patchPaths(patch: string): string[] {
  try {
    return [...new Set(parsePatch(patch).flatMap(({ path, moveTo }) => (moveTo ? [path, moveTo] : [path])))];
  } catch {
    return [];
  }
}
