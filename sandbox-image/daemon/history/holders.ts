import { readlinkSync, realpathSync } from 'node:fs';
import { MAX_HELD_PATHS, MAX_HOLDERS, type OpenFiles } from '../../protocol/history.ts';
import type { ProcessTable } from '../processes/table.ts';
import { endTree, listFolder, type SystemProcess } from '../processes/tree.ts';
import { mappingsOf } from './mappings.ts';

const DELETED = ' (deleted)';
/** These work in their data folder, and keep its content in memory even while they have no file of it open. */
const FOLDER_HOLDERS = ['postgres', 'postmaster'];

/** Each process, with the files under `root` that it has open or mapped. */
export function listOpenFiles(table: ProcessTable, root: string): OpenFiles[] {
  const prefix = `${realpathSync(root, 'latin1')}/`;
  let room = MAX_HELD_PATHS;
  return table
    .scan()
    .slice(0, MAX_HOLDERS)
    .map((found) => {
      const inside = [...new Set(heldBy(found))].filter((path) => path.startsWith(prefix));
      // A process gets half of the room that is left, so that one with very many files cannot hide the others.
      const paths = inside.slice(0, Math.ceil(room / 2)).map((path) => path.slice(prefix.length));
      room -= paths.length;
      return {
        pid: found.pid,
        program: found.program,
        processId: found.owner ?? null,
        open: paths.filter((path) => !path.endsWith(DELETED)),
        deleted: paths.filter((path) => path.endsWith(DELETED)).map((path) => path.slice(0, -DELETED.length)),
      };
    });
}

/** Ends the whole command that each process belongs to, because a supervisor would start a lone worker again. */
export async function stopHolders(table: ProcessTable, pids: number[]): Promise<void> {
  const holders = (): SystemProcess[] => table.scan().filter(({ pid }) => pids.includes(pid));
  const commands = new Set(holders().flatMap(({ owner }) => owner ?? []));
  await Promise.all([
    ...Array.from(commands, (id) => table.stop(table.find(id))),
    endTree(() => holders().flatMap(({ pid, owner }) => (owner ? [] : pid)), ['SIGTERM']),
  ]);
}

function heldBy({ pid, program }: SystemProcess): string[] {
  const links = listFolder(`/proc/${pid}/fd`).map((descriptor) => `fd/${descriptor}`);
  if (FOLDER_HOLDERS.includes(program)) links.unshift('cwd');
  return [...links.map((link) => readLink(`/proc/${pid}/${link}`)), ...mappingsOf(pid).map(({ path }) => path)];
}

function readLink(path: string): string {
  try {
    return readlinkSync(path, 'latin1');
  } catch {
    return '';
  }
}
