import { lstatSync, type Stats } from 'node:fs';
import { BerthError } from '../../protocol/errors.ts';
import type { FilePatch, Hunk } from '../../protocol/patch/model.ts';
import { parsePatch } from '../../protocol/patch/parse.ts';
import type { WorkspacePaths } from '../paths.ts';
import { ResultBudget } from '../result-budget.ts';
import { explainSystemError } from '../system-errors.ts';
import { loadFile, requireRegular } from './regular-file.ts';
import type { FileInput, FileOutput, FileServices } from './services.ts';
import { formatOfText, withoutBom } from './text/encoding.ts';
import { applyHunks } from './text/hunks.ts';

type Output = FileOutput<'files.patch'>;
type Summary = Output['files'][number];

/** What a path will hold once the parts of the patch so far are applied. */
interface Draft {
  path: string;
  content: Buffer | null;
  mode?: number;
  basedOn: Stats | null;
}

export function applyPatch(
  { paths, writer, trash }: FileServices,
  { patch, dryRun }: FileInput<'files.patch'>,
): Promise<Output> {
  const files = parsePatch(patch).map((file) => ({
    ...file,
    // Deleting or moving a symlink means the link; changing one means its target.
    path: file.action === 'delete' || file.moveTo ? paths.resolveEntry(file.path) : paths.resolve(file.path),
    moveTo: file.moveTo && paths.resolve(file.moveTo),
  }));
  const touched = files.flatMap(({ path, moveTo }) => (moveTo ? [path, moveTo] : [path]));
  return writer.locks.hold(touched, async () => {
    const drafts = new Drafts(paths);
    const summaries = new Map<FilePatch, Summary>();
    for (const file of files) summaries.set(file, await drafts.apply(file));
    if (!dryRun) {
      const deleted = [...summaries].filter(([file]) => file.action === 'delete' && drafts.existedAt(file.path));
      const copies = await trash.keepCopies(
        deleted.map(([file]) => ({ path: file.path, name: paths.display(file.path) })),
      );
      for (const [index, [, summary]] of deleted.entries()) summary.trashPath = copies[index];
      await writer.apply(drafts.changes());
    }
    const budget = new ResultBudget();
    const shown = [...summaries.values()].filter((summary) => budget.admits(summary));
    return { files: shown, totalFiles: files.length, truncated: shown.length < files.length };
  });
}

class Drafts {
  private readonly drafts = new Map<string, Draft>();

  constructor(private readonly paths: WorkspacePaths) {}

  existedAt(path: string): boolean {
    return !!this.drafts.get(path)?.basedOn;
  }

  changes(): Draft[] {
    return [...this.drafts.values()].filter(({ content, basedOn }) => content || basedOn);
  }

  async apply(file: FilePatch): Promise<Summary> {
    const name = this.paths.display(file.path);
    const count = (kind: string): number =>
      file.hunks.flatMap((hunk) => hunk.lines).filter((line) => line.kind === kind).length;
    const summary = { path: name, additions: count('+'), deletions: count('-') };
    if (file.action === 'delete') {
      await this.remove(file, name);
      return { ...summary, action: 'deleted' };
    }
    // Models often write a new file as a change to an empty one.
    const fillsEmpty = file.hunks.length === 1 && file.hunks[0]?.index === 0 && count(' ') + summary.deletions === 0;
    const isNew = file.action === 'add' || (fillsEmpty && !this.exists(file.path));
    const draft = isNew ? this.vacant(file.path) : await this.existing(file.path);
    const content = await patched(draft.content ?? Buffer.alloc(0), file.hunks, name);
    const moves = file.moveTo !== undefined && file.moveTo !== file.path;
    const target = moves ? this.vacant(file.moveTo as string) : draft;
    const mode = draft.mode ?? (draft.basedOn ? draft.basedOn.mode & 0o7777 : 0o644);
    if (moves) target.mode = mode;
    if (file.executable !== undefined) target.mode = file.executable ? mode | ((mode & 0o444) >> 2) : mode & ~0o111;
    draft.content = null;
    target.content = content;
    if (moves) return { ...summary, action: 'moved', path: this.paths.display(target.path), from: name };
    return { ...summary, action: isNew ? 'added' : 'updated' };
  }

  private async remove({ path, hunks }: FilePatch, name: string): Promise<void> {
    if (hunks.length === 0 && !this.drafts.has(path)) {
      const basedOn = lstatSync(path);
      if (!basedOn.isSymbolicLink()) requireRegular(basedOn, name);
      this.drafts.set(path, { path, content: null, basedOn });
      return;
    }
    const draft = await this.existing(path);
    const left = await patched(draft.content as Buffer, hunks, name);
    if (hunks.length > 0 && (await formatOfText(left, undefined, name)).decodeFile(left).trim() !== '') {
      throw new BerthError(
        'E_CONFLICT',
        `The patch deletes ${name}, which holds lines that it does not list. No file was changed.`,
      );
    }
    draft.content = null;
  }

  private exists(path: string): boolean {
    const draft = this.drafts.get(path);
    return draft ? draft.content !== null : !!lstatSync(path, { throwIfNoEntry: false });
  }

  private vacant(path: string): Draft {
    if (this.exists(path)) {
      const name = this.paths.display(path);
      throw new BerthError(
        'E_EXISTS',
        `The patch creates ${name}, which exists. Update it, or delete it first. No file was changed.`,
      );
    }
    const draft = this.drafts.get(path) ?? { path, content: null, basedOn: null };
    this.drafts.set(path, draft);
    return draft;
  }

  private async existing(path: string): Promise<Draft> {
    const name = this.paths.display(path);
    if (!this.exists(path)) throw explainSystemError({ code: 'ENOENT' }, name);
    const known = this.drafts.get(path);
    if (known) return known;
    if (lstatSync(path).isSymbolicLink()) {
      throw new BerthError(
        'E_NOT_A_FILE',
        `${name} is a symlink. move_path and delete_path act on one. No file was changed.`,
      );
    }
    const { bytes, stats } = await loadFile(path, name);
    const draft = { path, content: bytes, basedOn: stats };
    this.drafts.set(path, draft);
    return draft;
  }
}

async function patched(bytes: Buffer, hunks: Hunk[], name: string): Promise<Buffer> {
  if (hunks.length === 0) return bytes;
  const format = await formatOfText(bytes, undefined, name);
  // git shows a file's BOM as part of its first line.
  const unmarked = (hunk: Hunk): Hunk =>
    format.bom.length > 0 && !hunk.index
      ? { ...hunk, lines: hunk.lines.map((line) => ({ ...line, text: withoutBom(line.text) })) }
      : hunk;
  return format.encodeFile(applyHunks(format.decodeFile(bytes), hunks.map(unmarked), name));
}
