import type { Database } from '../../../kernel/store/database.ts';
import type { Workspaces } from '../../../kernel/workspaces/workspaces.ts';
import { parseGitUrl } from '../../../lib/git-url.ts';
import type { Site } from '../connections/connection.ts';
import { addressOfRemote, keyOf, type RepositoryAddress } from '../repository/address.ts';

/** Why a branch is a workspace's own. */
export type Claim = 'pushed_first' | 'created_on';

interface Dependencies {
  database: Database;
  workspaces: Workspaces;
}

/** Which branches are whose. It goes by what the server saw, never by what a workspace says. */
export class Branches {
  constructor(private readonly deps: Dependencies) {}

  claimOf(workspaceId: string, address: RepositoryAddress, branch: string): Claim | undefined {
    const stored = this.deps.database
      .prepare<string[], Claim>(
        'SELECT claim FROM git_branches WHERE workspace_id = ? AND repository = ? AND branch = ?',
      )
      .pluck()
      .get(workspaceId, keyOf(address), branch);
    return stored ?? (this.createdOn(workspaceId, address) === branch ? 'created_on' : undefined);
  }

  /** The branch that the workspace's `git_url` named, if that was of this repository. */
  createdOn(workspaceId: string, address: RepositoryAddress): string | undefined {
    const origin = this.originOf(workspaceId, address.site);
    return origin?.repository === keyOf(address) ? origin.branch : undefined;
  }

  /** A branch that is made anew is no longer theirs who had one of that name. */
  created(workspaceId: string, address: RepositoryAddress, branch: string): void {
    this.deleted(address, branch);
    this.insert(workspaceId, keyOf(address), branch, 'pushed_first');
  }

  deleted(address: RepositoryAddress, branch: string): void {
    this.deps.database
      .prepare('DELETE FROM git_branches WHERE repository = ? AND branch = ?')
      .run(keyOf(address), branch);
  }

  /** A fork goes on with its source's branches. */
  inherit(forkId: string, sourceId: string, sites: Site[]): void {
    this.deps.database
      .prepare('INSERT INTO git_branches SELECT ?, repository, branch, claim FROM git_branches WHERE workspace_id = ?')
      .run(forkId, sourceId);
    for (const origin of sites.flatMap((site) => this.originOf(sourceId, site) ?? []))
      this.insert(forkId, origin.repository, origin.branch, 'created_on');
  }

  forget(workspaceId: string): void {
    this.deps.database.prepare('DELETE FROM git_branches WHERE workspace_id = ?').run(workspaceId);
  }

  private insert(...values: [workspaceId: string, repository: string, branch: string, claim: Claim]): void {
    this.deps.database.prepare('INSERT OR IGNORE INTO git_branches VALUES (?, ?, ?, ?)').run(...values);
  }

  private originOf(workspaceId: string, site: Site): { repository: string; branch: string } | undefined {
    const source = parseGitUrl(this.deps.workspaces.records.find(workspaceId)?.source ?? '');
    const address = source && addressOfRemote(site, source.url);
    return address && source.ref ? { repository: keyOf(address), branch: source.ref } : undefined;
  }
}
