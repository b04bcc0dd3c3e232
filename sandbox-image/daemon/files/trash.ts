import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, realpathSync, renameSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import { BerthError, errnoOf } from '../../protocol/errors.ts';
import { isInside } from '../paths.ts';
import { explainSystemError } from '../system-errors.ts';
import { copyTree, removeTree, sizeOfTree } from './trees.ts';

interface TrashLimits {
  bytes: number;
  entries: number;
  ageMs: number;
}

const LIMITS: TrashLimits = { bytes: 2 ** 30, entries: 500, ageMs: 7 * 24 * 3600 * 1000 };
const ENTRY_NAME = /^(\d+)-[0-9a-f]+-(\d+)$/;

interface Item {
  path: string;
  /** As the agent knows it. */
  name: string;
}

/** Keeps what was deleted, oldest out first. An entry is a folder `<time>-<random>-<bytes>`, so it needs no index. */
export class Trash {
  private readonly folder: string;
  private readonly filling = new Set<string>();

  constructor(
    stateDir: string,
    private readonly limits = LIMITS,
  ) {
    this.folder = join(stateDir, 'trash');
  }

  /** Moves `item` here and gives its new path. The original goes only once its copy is whole. */
  async take(item: Item): Promise<string> {
    let isCopy = false;
    const [kept] = await this.store([item], async (from, to) => {
      try {
        renameSync(from, to);
      } catch (error) {
        if (errnoOf(error) !== 'EXDEV') throw error;
        await copyTree(from, to);
        isCopy = true;
      }
    });
    if (!isCopy) return kept as string;
    await removeTree(item.path).catch((error) => {
      const { code, message } = explainSystemError(error, `Part of ${item.name}`);
      throw new BerthError(code, `${message} A whole copy is at ${kept}.`);
    });
    return kept as string;
  }

  keepCopies(items: Item[]): Promise<string[]> {
    return items.length > 0 ? this.store(items, copyTree) : Promise.resolve([]);
  }

  /** The real path of something in the trash, if that is what `typed` names. */
  find(typed: string): string | undefined {
    if (!isAbsolute(typed) || !isInside(this.folder, dirname(resolve(typed)))) return undefined;
    if (!existsSync(dirname(typed))) {
      throw new BerthError('E_NOT_FOUND', `${typed} is not in the trash, which drops its oldest entries.`);
    }
    const parent = realpathSync(dirname(typed));
    return isInside(realpathSync(this.folder), parent) ? join(parent, basename(resolve(typed))) : undefined;
  }

  private async store(items: Item[], place: (from: string, to: string) => Promise<void>): Promise<string[]> {
    const subject = items.length === 1 ? items[0]?.name : 'What the patch deletes';
    const advice = 'Nothing was deleted; delete_path with permanent: true skips the trash.';
    let bytes = 0;
    for (const { path } of items) bytes += await sizeOfTree(path);
    if (bytes > this.limits.bytes) {
      throw new BerthError(
        'E_TOO_LARGE',
        `${subject} is larger than the trash (${this.limits.bytes / 2 ** 20} MB). ${advice}`,
      );
    }
    const entry = join(this.folder, `${Date.now()}-${randomBytes(3).toString('hex')}-${bytes}`);
    const kept: string[] = [];
    this.filling.add(entry);
    try {
      for (const { path, name } of items) {
        const target = join(entry, name);
        mkdirSync(dirname(target), { recursive: true });
        await place(path, target);
        kept.push(target);
      }
      // An entry that cannot go now is tried again at the next deletion.
      await this.prune().catch(console.error);
      return kept;
    } catch (error) {
      await removeTree(entry);
      const { code, message } = explainSystemError(error, `${subject}`);
      throw new BerthError(
        code,
        `${code === 'E_NO_SPACE' ? `The disk has no room to keep ${subject} in the trash.` : message} ${advice}`,
      );
    } finally {
      this.filling.delete(entry);
    }
  }

  private async prune(): Promise<void> {
    let bytes = 0;
    let entries = 0;
    for (const name of readdirSync(this.folder).sort().reverse()) {
      const [, time, size] = ENTRY_NAME.exec(name) ?? [];
      if (!time) continue;
      const path = join(this.folder, name);
      bytes += Number(size);
      entries++;
      const fits = bytes <= this.limits.bytes && entries <= this.limits.entries;
      if (this.filling.has(path) || (fits && Date.now() - Number(time) <= this.limits.ageMs)) continue;
      await removeTree(path).catch(console.error);
    }
  }
}
