import { posix } from 'node:path';

const LONGEST_STEM_BYTES = 150;

/** One plain file name from a title or a name that a stranger chose: never a path, a dotfile or an option. */
export function safeName(wanted: string, fallback: string): string {
  const name = wanted
    .replace(/[^\p{L}\p{N}\p{M}._]+/gu, '-')
    .replace(/\.{2,}/g, '-')
    .replace(/-+/g, '-')
    .replace(/^[.-]+|[.-]+$/g, '');
  const extension = /\.\w{1,10}$/.exec(name)?.[0] ?? '';
  const stem = Buffer.from(name.slice(0, name.length - extension.length)).toString('utf8', 0, LONGEST_STEM_BYTES);
  return stem.replace(/\uFFFD/g, '') + extension || fallback;
}

/** Where the attachments of an exported page go. */
export function attachmentFolder(markdownPath: string): string {
  return `${markdownPath.slice(0, markdownPath.length - posix.extname(markdownPath).length)}.files`;
}

/** Returns `name`, numbered if `taken` has it in any letter case, and adds the result to `taken`. */
export function freshName(name: string, taken: Map<string, number>): string {
  const count = (taken.get(name.toLowerCase()) ?? 0) + 1;
  taken.set(name.toLowerCase(), count);
  const { name: stem, ext } = posix.parse(name);
  return count === 1 ? name : freshName(`${stem}-${count}${ext}`, taken);
}
