import { isUtf8 } from 'node:buffer';
import { setImmediate } from 'node:timers/promises';
import { type Entry, fromByteString } from '../../../../sandbox-image/protocol/history/tree.ts';
import { compareTexts } from '../../../lib/diff/compare.ts';
import type { Pair } from './compare.ts';
import type { Objects } from './objects.ts';

const MAX_TEXT_BYTES = 4 * 1024 * 1024;

/** One difference in git's patch format. A change that is not to text is described in one line. */
export async function patchOf(objects: Objects, { path, before, after }: Pair): Promise<string> {
  const [old, now] = [before, after].map((entry) => (entry?.type === 'folder' ? undefined : entry));
  if ((!old && !now) || old?.type === 'omitted' || now?.type === 'omitted') return '';
  const [a, b] = ['a', 'b'].map((side) => quoted(`${side}/${fromByteString(path)}`));
  const lines = [`diff --git ${a} ${b}`];
  if (!old) lines.push(`new file mode ${gitMode(now)}`);
  else if (!now) lines.push(`deleted file mode ${gitMode(old)}`);
  else if (gitMode(old) !== gitMode(now)) lines.push(`old mode ${gitMode(old)}`, `new mode ${gitMode(now)}`);
  const [from, to] = [old ? a : '/dev/null', now ? b : '/dev/null'];
  if (partsOf(old) === partsOf(now)) return `${lines.join('\n')}\n`;
  if ([old, now].some((entry) => entry?.type === 'file' && entry.size > MAX_TEXT_BYTES))
    return `${lines.join('\n')}\nFiles ${from} and ${to} differ, and are too large to compare\n`;
  const [oldText, newText] = [await textOf(objects, old), await textOf(objects, now)];
  if (oldText === undefined || newText === undefined) lines.push(`Binary files ${from} and ${to} differ`);
  else lines.push(`--- ${from}`, `+++ ${to}`, await compareTexts(oldText, newText));
  return `${lines.join('\n')}\n`;
}

function partsOf(entry: Entry | undefined): string {
  return entry?.type === 'file' ? entry.parts.join() : entry?.type === 'link' ? `/${entry.target}` : '';
}

function gitMode(entry: Entry | undefined): string {
  return entry?.type === 'file' ? (0o100000 | entry.mode).toString(8) : '120000';
}

/** Quotes an unusual name, so that it cannot pass for a line of the diff. */
function quoted(name: string): string {
  return /[\p{Cc}"\\]/u.test(name) ? JSON.stringify(name) : name;
}

async function textOf(objects: Objects, entry: Entry | undefined): Promise<string | undefined> {
  if (entry?.type === 'link') return fromByteString(entry.target);
  const chunks: Buffer[] = [];
  for (const part of entry?.type === 'file' ? entry.parts : []) {
    // Other workspaces' calls to this thread are served between chunks.
    if (chunks.length > 0) await setImmediate();
    chunks.push(objects.chunk(part));
  }
  const bytes = Buffer.concat(chunks);
  return bytes.includes(0) || !isUtf8(bytes) ? undefined : bytes.toString();
}
