import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Berth } from '../support/berth.ts';
import { liveRecord } from '../support/sandbox-record.ts';

export const QUICK_POLL = { BERTH_WORKSPACE_POLL_SECONDS: '0.1' };

export const view = (berth: Berth, name: string) => berth.api('GET', '/api/workspaces/:workspace', { workspace: name });

export async function statusOf(berth: Berth, name: string) {
  const { workspaces } = (await berth.call('list_workspaces')).data;
  return workspaces.find((workspace: any) => workspace.name === name)?.status;
}

export const deletedOnes = async (berth: Berth) => (await berth.api('GET', '/api/deleted-workspaces')).workspaces;

export const folderOf = (berth: Berth, id: string) => join(berth.dataDir, 'workspaces', id);

export const isSandboxRunning = (berth: Berth, id: string) => Boolean(liveRecord(join(folderOf(berth, id), 'runtime')));

/** The ids of the disposable workspaces that have a folder. */
export function foldersOnDisk(berth: Berth) {
  const folder = folderOf(berth, '');
  return existsSync(folder) ? readdirSync(folder).filter((id) => id.startsWith('ws_')) : [];
}
