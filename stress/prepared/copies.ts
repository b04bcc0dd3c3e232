import assert from 'node:assert/strict';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { TemplateView } from '../../server/features/templates/views.ts';
import { runtimeFolder, workspacesFolder } from '../../server/runtimes/folders/layout.ts';
import type { Client } from '../support/client.ts';
import { until } from '../support/processes.ts';
import type { Target } from '../support/target.ts';

export const TEMPLATE = 'app';
export const QUICK_UPKEEP = { BERTH_WORKSPACE_POLL_SECONDS: '0.5', BERTH_QUOTA_WORKSPACES: '1000' };

/** Each build has other content. Its checksums come last, in the home folder, so a part of a copy cannot pass. */
export function template(files: number, kilobytesEach: number, pool: number): object {
  const setup = `set -e -o pipefail; mkdir node_modules
head -c ${files * kilobytesEach}K /dev/urandom | split -a 4 -b ${kilobytesEach}K - node_modules/
sha256sum node_modules/* > ~/sums`;
  return { setup, prebuild: true, pool };
}

/** Checks that a workspace is whole, and gives the names that were written into it. */
export async function namesIn(client: Client, workspace: string): Promise<string[]> {
  const output = await client.sh('sha256sum --quiet -c ~/sums && { cat names 2>/dev/null || true; }', { workspace });
  return output.split('\n').filter(Boolean);
}

export async function viewOf(target: Target): Promise<TemplateView> {
  return (await target.operator('GET', '/api/managed-templates')).templates[0] ?? assert.fail('The template is gone');
}

export async function purge(target: Target, workspace: string): Promise<void> {
  await target.operator('DELETE', '/api/workspaces/:workspace', { workspace });
  await target.operator('DELETE', '/api/deleted-workspaces/:workspace', { workspace });
}

/** Waits until the disk holds the members' workspaces, one build and a full pool, and nothing else. */
export async function untilOnlyWholeOnes(target: Target): Promise<void> {
  await until('the template had a build and a full pool', async () => {
    const { latestBuild, goodBuild, pool } = await viewOf(target);
    return Boolean(latestBuild?.finishedAt && goodBuild) && pool.ready === pool.wanted;
  });
  const { workspaces } = await target.operator('GET', '/api/workspaces');
  assert.deepEqual(
    workspaces.filter(({ status }) => status === 'creating'),
    [],
  );
  const expected =
    workspaces.filter(({ kind }) => kind === 'disposable').length + 1 + (await viewOf(target)).pool.wanted;
  const folders = (): string[] => readdirSync(workspacesFolder(target.dataDir)).filter((id) => id.startsWith('ws_'));
  await until(`only ${expected} of ${folders().length} folders were left`, () => folders().length === expected);
  for (const id of folders())
    assert.ok(!existsSync(join(runtimeFolder(target.dataDir, id), 'copy')), `${id} has half a copy`);
}
