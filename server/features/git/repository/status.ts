import { BerthError } from '../../../../sandbox-image/protocol/errors.ts';
import type { RepositoryStatus } from '../../../../sandbox-image/protocol/git.ts';
import { unlessUnsupported } from '../../../kernel/workspaces/link.ts';
import type { Workspace } from '../../../kernel/workspaces/workspace.ts';
import type { Workspaces } from '../../../kernel/workspaces/workspaces.ts';
import { counted } from '../../../lib/wording.ts';
import type { ConnectionAccess } from '../connections/access.ts';
import type { Repositories } from '../public.ts';
import type { PullRequestRecord, PullRequestRecords } from '../pull-requests/records.ts';

const CHECK_TIMEOUT_MS = 10_000;

interface Dependencies {
  workspaces: Workspaces;
  access: ConnectionAccess;
  records: PullRequestRecords;
}

interface Reading {
  repositories: RepositoryStatus[];
  /** The workspace's `lastUsedAt` just after it, so that a later use shows. */
  usedAt: number;
}

/** Such as `2 unpushed commits and 1 uncommitted change`, or nothing. */
export function describeWork({ uncommitted, unpushed, stashes }: RepositoryStatus): string {
  const parts = [
    unpushed > 0 && counted(unpushed, 'unpushed commit'),
    uncommitted > 0 && counted(uncommitted, 'uncommitted change'),
    stashes > 0 && counted(stashes, 'stash', 'stashes'),
  ];
  return new Intl.ListFormat('en-GB').format(parts.filter((part) => part !== false));
}

/** Reads the state of the repositories in workspaces. What it gives is a workspace's own word, so no rule goes by it. */
export class RepositoryReader implements Repositories {
  private readonly readings = new WeakMap<Workspace, Reading>();

  constructor(private readonly deps: Dependencies) {}

  async read(workspace: Workspace, signal?: AbortSignal): Promise<RepositoryStatus[]> {
    let repositories: RepositoryStatus[] = [];
    try {
      repositories = (await unlessUnsupported(workspace.call('git.status', {}, { signal })))?.repositories ?? [];
      return repositories;
    } finally {
      // A failure is kept too, so that a page does not ask again and again.
      this.readings.set(workspace, { repositories, usedAt: workspace.lastUsedAt });
    }
  }

  /** For a page that keeps asking: it neither wakes a workspace nor keeps an idle one awake. */
  async latest(workspace: Workspace): Promise<RepositoryStatus[]> {
    const known = this.readings.get(workspace);
    const mayHaveChanged = workspace.isInUse || known?.usedAt !== workspace.lastUsedAt;
    return workspace.isLinked && mayHaveChanged ? this.read(workspace) : (known?.repositories ?? []);
  }

  async unpushedWork(workspace: Workspace): Promise<string | undefined> {
    const { workspaces, access } = this.deps;
    const isExpected = Boolean(workspaces.records.find(workspace.id)?.source) || access.of(workspace).length > 0;
    if (!workspace.isLinked && !isExpected && !this.readings.get(workspace)?.repositories.length) return undefined;
    // Waking a workspace heeds no signal, so the wait has a bound of its own.
    const signal = AbortSignal.timeout(CHECK_TIMEOUT_MS);
    const tooLate = new Promise<undefined>((resolve) => signal.addEventListener('abort', () => resolve(undefined)));
    const repositories = await Promise.race([this.read(workspace, signal).catch(() => undefined), tooLate]);
    if (!repositories) return isExpected ? 'Whether it had unpushed work could not be checked.' : undefined;
    const found = repositories
      .filter(describeWork)
      .map((each) => `${describeWork(each)}${each.path === '.' ? '' : ` in ${each.path.slice(0, 100)}`}`);
    return found.length > 0 ? `Work that was never pushed: ${found.join('; ')}.` : undefined;
  }

  pullRequestsOf(workspaceId: string): PullRequestRecord[] {
    return this.deps.records.of(workspaceId);
  }
}

/** The one repository that a tool is to work on. */
export async function repositoryAt(
  workspace: Workspace,
  cwd: string | undefined,
  signal: AbortSignal,
): Promise<RepositoryStatus> {
  const { repositories } = await workspace.call('git.status', { cwd }, { signal });
  const [first, second] = repositories;
  if (first && !second) return first;
  if (first) {
    const paths = repositories.map(({ path }) => path).join(', ');
    throw new BerthError('E_INVALID_ARGUMENT', `There are several repositories. Name one as cwd: ${paths}.`);
  }
  throw new BerthError(
    'E_NOT_FOUND',
    `There is no git repository at ${cwd ?? 'the top of the workspace'}. Name its folder as cwd, or clone one first.`,
  );
}
