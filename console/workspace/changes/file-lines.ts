import type { ChangedFile, Changes } from '../../api/types.ts';
import { diffLines, type Line } from '../../components/lines.ts';

export interface FileHeading extends Line {
  file: ChangedFile;
  added: number;
  removed: number;
}

/** The heading says as much. */
const REPEATED = /^(diff --git |--- |\+\+\+ |(new|deleted) file mode 100644$)/;

/** As the server names a file in the first line of its part of the diff. */
function firstLineOf({ path }: ChangedFile): string {
  const quoted = (name: string): string => (/[\p{Cc}"\\]/u.test(name) ? JSON.stringify(name) : name);
  return `diff --git ${quoted(`a/${path}`)} ${quoted(`b/${path}`)}`;
}

function noteOn({ before, after }: ChangedFile, isCut: boolean): string {
  const types = [before?.type, after?.type];
  if (types.includes('omitted')) return 'Its content is not kept in checkpoints.';
  if (types.includes('folder')) return 'A folder.';
  return isCut ? 'The diff is too long to reach this file. Choose the file to see it alone.' : 'No text differs.';
}

/** A page of changes as rows: a heading for each file, then its diff. */
export function fileLines({ files, diff, diffTruncated }: Changes): Line[] {
  // Only a line feed ends a line here: a file's own text cannot begin a part.
  const parts = new Map(diff.split(/(?<=\n)(?=diff --git )/).map((part) => [part.slice(0, part.indexOf('\n')), part]));
  return files.flatMap((file): Line[] => {
    const part = parts.get(firstLineOf(file));
    // Every new folder with something in it would otherwise get a heading of its own.
    if (!part && !(file.before && file.after) && files.some(({ path }) => path.startsWith(`${file.path}/`))) return [];
    const lines = diffLines(part ?? '').filter(({ kind, text }) => kind !== 'note' || !REPEATED.test(text));
    const total = (wanted: Line['kind']): number =>
      lines.filter(({ kind, before, after }) => kind === wanted && (before ?? after)).length;
    const heading: FileHeading = {
      kind: 'file',
      text: file.path,
      file,
      added: total('added'),
      removed: total('removed'),
    };
    return [heading, ...(lines.length > 0 ? lines : [{ kind: 'note' as const, text: noteOn(file, diffTruncated) }])];
  });
}
