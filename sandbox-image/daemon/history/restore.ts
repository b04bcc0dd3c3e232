import {
  chmodSync,
  closeSync,
  fchmodSync,
  ftruncateSync,
  lstatSync,
  mkdirSync,
  openSync,
  readlinkSync,
  renameSync,
  rmdirSync,
  rmSync,
  type Stats,
  symlinkSync,
  unlinkSync,
} from 'node:fs';
import { BerthError, errnoOf } from '../../protocol/errors.ts';
import { FRAME, MAX_LISTED_PROBLEMS, type RestoreStep } from '../../protocol/history/frames.ts';
import {
  CHUNK_BYTES,
  type FileEntry,
  fromByteString,
  hashOf,
  type LinkEntry,
  sameParts,
} from '../../protocol/history/tree.ts';
import { explainSystemError } from '../system-errors.ts';
import type { Channel } from './channel.ts';
import { chunksOf, onDisk, PERMISSION_BITS, RESTORE_DRAFT, writeSparsely } from './disk.ts';

type Step<Name> = Extract<RestoreStep, { do: Name }>;

interface OpenFolder {
  /** False if it could not be entered: the steps inside it are passed over. */
  isUsable: boolean;
  /** The mode that it had, if it had to be made writable. */
  closedMode?: number;
}

/** Carries out the server's steps. A step that fails is reported, and the rest still run. */
export class Restore {
  private readonly problems: string[] = [];
  private problemCount = 0;
  private readonly folders: OpenFolder[] = [];
  private readonly buffer = Buffer.allocUnsafe(CHUNK_BYTES);

  constructor(private readonly channel: Channel) {}

  run(): { problems: string[]; problemCount: number } {
    for (;;) {
      const { kind, body } = this.receive();
      this.channel.showLife();
      // The chunks of a file that could not be written.
      if (kind !== FRAME.step) continue;
      const step: RestoreStep = JSON.parse(body.toString());
      if (step.do === 'finish') return { problems: this.problems, problemCount: this.problemCount };
      try {
        this.take(step);
      } catch (error) {
        const { message } = explainSystemError(error, fromByteString(step.path) || '.');
        if (this.problemCount++ < MAX_LISTED_PROBLEMS) this.problems.push(message);
      }
    }
  }

  private take(step: Exclude<RestoreStep, Step<'finish'>>): void {
    const isReachable = this.folders.at(-1)?.isUsable ?? true;
    if (step.do === 'enter') this.enter(step, isReachable);
    else if (step.do === 'leave') this.leave(step);
    else if (!isReachable) return;
    else if (step.do === 'write') this.write(step);
    else if (step.do === 'remove') this.remove(step);
    else if (find(step.path)?.isFile()) chmodSync(onDisk(step.path), step.mode);
    else throw changedMeanwhile(step.path);
  }

  private enter({ path }: Step<'enter'>, isReachable: boolean): void {
    const folder: OpenFolder = { isUsable: false };
    this.folders.push(folder);
    if (!isReachable) return;
    const stats = find(path);
    if (!stats) mkdirSync(onDisk(path));
    else if (!stats.isDirectory()) throw changedMeanwhile(path);
    else if ((stats.mode & 0o700) !== 0o700 && stats.uid === process.geteuid?.()) {
      folder.closedMode = stats.mode & PERMISSION_BITS;
      chmodSync(onDisk(path), folder.closedMode | 0o700);
    }
    folder.isUsable = true;
  }

  private leave({ path, mode, remove }: Step<'leave'>): void {
    const { isUsable, closedMode } = this.folders.pop() as OpenFolder;
    if (!isUsable || (remove && removeIfEmpty(path))) return;
    const wanted = mode ?? closedMode;
    if (wanted !== undefined) chmodSync(onDisk(path), wanted);
  }

  private remove({ path, was }: Step<'remove'>): void {
    if (this.requireSaved(path, was)) unlinkSync(onDisk(path));
  }

  private write({ path, entry, was }: Step<'write'>): void {
    const draft = onDisk(path.replace(/[^/]*$/, RESTORE_DRAFT));
    try {
      if (entry.type === 'link') symlinkSync(Buffer.from(entry.target, 'latin1'), draft);
      else this.writeDraft(draft, entry);
      this.requireSaved(path, was);
      renameSync(draft, onDisk(path));
    } catch (error) {
      rmSync(draft, { force: true });
      throw error;
    }
  }

  private writeDraft(draft: string | Buffer, { parts, mode }: FileEntry): void {
    const file = openSync(draft, 'wx', 0o600);
    try {
      let length = 0;
      for (const _part of parts) {
        const { body } = this.receive();
        writeSparsely(file, body, length);
        length += body.length;
        this.channel.showLife();
      }
      ftruncateSync(file, length);
      fchmodSync(file, mode);
    } finally {
      closeSync(file);
    }
  }

  /** Says whether anything is at the path, and throws unless it is what the undo checkpoint holds. */
  private requireSaved(path: string, was: FileEntry | LinkEntry | undefined): boolean {
    const stats = find(path);
    if (!stats) return false;
    if (stats.isDirectory())
      throw new BerthError('E_CONFLICT', `${fromByteString(path)} is a folder that holds what no checkpoint covers.`);
    if (was?.type === 'link' && stats.isSymbolicLink() && readlinkSync(onDisk(path), 'latin1') === was.target)
      return true;
    const hasSameSize = was?.type === 'file' && stats.isFile() && stats.size === was.size;
    if (hasSameSize && sameParts(Array.from(chunksOf(path, stats, this.buffer), hashOf), was.parts)) return true;
    throw changedMeanwhile(path);
  }

  private receive(): { kind: number; body: Buffer } {
    return this.channel.receive() ?? process.exit(1);
  }
}

function find(path: string): Stats | undefined {
  return lstatSync(onDisk(path), { throwIfNoEntry: false });
}

/** A folder stays if it holds something that no checkpoint covers. */
function removeIfEmpty(path: string): boolean {
  try {
    rmdirSync(onDisk(path));
    return true;
  } catch (error) {
    if (errnoOf(error) === 'ENOTEMPTY') return false;
    throw error;
  }
}

function changedMeanwhile(path: string): BerthError {
  return new BerthError(
    'E_CONFLICT',
    `${fromByteString(path)} was changed by another program during the restore. Stop it, then restore again.`,
  );
}
