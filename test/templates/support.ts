import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, vi } from 'vitest';
import type { Berth } from '../support/berth.ts';
import { folderOf, foldersOnDisk } from '../workspaces/support.ts';

const PATIENCE = { timeout: 60_000, interval: 50 };

/** Each run leaves a line of its own, so equal logs mean one set-up. It fails in a commit that has the file `broken`. */
export const INSTALL = `[ ! -e broken ] || { echo no such package; exit 3; }
mkdir -p node_modules; echo node_modules >> .git/info/exclude
echo "$RANDOM$RANDOM$RANDOM" >> node_modules/log; echo settings > ~/.toolrc; echo installed`;

/** Holds a set-up until `release`. */
export const GATE = 'touch ~/waiting; until [ -e ~/go ]; do sleep 0.05; done; rm ~/waiting ~/go';

export async function heldAtGate(berth: Berth) {
  const waiting = () => foldersOnDisk(berth).find((id) => existsSync(join(folderOf(berth, id), 'home/waiting')));
  await expect.poll(waiting).toBeDefined();
  const id = waiting()!;
  return { id, release: () => writeFileSync(join(folderOf(berth, id), 'home/go'), '') };
}

export async function templateOf(berth: Berth, name: string) {
  return (await berth.api('GET', '/api/managed-templates')).templates.find((each) => each.name === name)!;
}

/** Waits until no build is under way, and gives the latest, which must be later than `after`. */
export function built(berth: Berth, name: string, after = 0) {
  return vi.waitUntil(async () => {
    const build = (await templateOf(berth, name))?.latestBuild;
    return build?.finishedAt && build.id > after ? build : undefined;
  }, PATIENCE);
}

export function poolHas(berth: Berth, name: string, ready: number) {
  return vi.waitFor(async () => expect((await templateOf(berth, name)).pool.ready).toBe(ready), PATIENCE);
}

export const logOf = (berth: Berth, workspace: string) => berth.sh('cat node_modules/log', { workspace });
