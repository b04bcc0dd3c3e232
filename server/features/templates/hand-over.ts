import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import type { Settings } from '../../kernel/settings/settings.ts';
import type { TemplateSettings } from '../../kernel/settings/workspaces.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import type { GitSource } from '../../lib/git-url.ts';
import { MINUTE_MS } from '../../lib/time.ts';
import type { GitReaders, Reading } from '../git/public.ts';
import type { CreationInput, PreparedCopy, Setup } from '../workspaces/public.ts';
import type { Builds, GoodBuild } from './builds/builds.ts';
import type { Pool } from './pool.ts';
import { addressOf, preparedTemplates, repositoryOf } from './recipe.ts';
import { beginReading, catchUp } from './repository.ts';
import type { Spares } from './spares.ts';

interface Dependencies {
  settings: Settings;
  workspaces: Workspaces;
  gitReaders: GitReaders;
  spares: Spares;
  builds: Builds;
  pool: Pool;
}

const short = (commit: string | undefined): string => commit?.slice(0, 10) ?? 'no commit';

function asksForWhatWasBuilt(input: CreationInput, template: TemplateSettings): boolean {
  const { git_url = template.git_url, devcontainer = template.devcontainer } = input;
  return addressOf({ git_url }) === addressOf(template) && devcontainer === template.devcontainer;
}

/** Gives a new workspace a copy of its template's build, from the pool if that has one. */
export class HandOver {
  constructor(private readonly deps: Dependencies) {}

  offer(name: string, input: CreationInput): PreparedCopy | undefined {
    const { settings, builds, pool, spares } = this.deps;
    const template = preparedTemplates(settings).get(name);
    if (!template || !asksForWhatWasBuilt(input, template)) return undefined;
    let build = builds.isAwaited(name) ? undefined : builds.good(name);
    const [spare] = build ? pool.readyCopies(name, template, build) : [];
    return {
      spare,
      async fill({ workspace, context: { signal, progress }, notes }): Promise<boolean> {
        progress?.("Waiting for the template's build");
        await builds.settled(name, signal);
        // While it waited, the template may have been given another repository.
        const now = preparedTemplates(settings).get(name);
        build = now && addressOf(now) === addressOf(template) ? builds.good(name) : undefined;
        if (!build) {
          notes.push('The template has no good build, so this workspace was set up afresh. Owners can see why.');
          return false;
        }
        progress?.('Copying files');
        await spares.copy(build.files, workspace, signal);
        return true;
      },
      catchUp: async (setup) => {
        if (spare) pool.refillSoon();
        const repository = repositoryOf({ git_url: input.git_url ?? template.git_url });
        return { mustInstall: await this.bringUpToDate(setup, build as GoodBuild, repository) };
      },
    };
  }

  /** Says whether set-up has to run again. */
  private async bringUpToDate(setup: Setup, build: GoodBuild, repository?: GitSource): Promise<boolean> {
    const { builds, workspaces } = this.deps;
    const builtAt = new Date(build.finishedAt ?? 0).toISOString();
    setup.notes.push(`It is a copy of the template's build of ${builtAt}, in which set-up has run.`);
    if (builds.latest(build.template)?.state === 'failed')
      setup.notes.push('A later build failed, so recent changes to the template may be missing. Owners can see why.');
    const reading = this.beginReading(setup);
    try {
      await setup.override(build.files.overrides);
      await setup.workspace.runningProcesses();
      for (const hook of workspaces.hooks) hook.awaitsFirstCall?.(setup.workspace, MINUTE_MS);
      return repository ? await this.followBranch(setup, build, repository, reading) : false;
    } finally {
      reading?.end();
    }
  }

  private async followBranch(setup: Setup, build: GoodBuild, from: GitSource, reading?: Reading): Promise<boolean> {
    const { notes } = setup;
    const built = build.revision;
    const result = await catchUp(from, built?.commit, setup, reading?.env);
    if (result.outcome === 'current') return false;
    if (result.outcome !== 'moved') {
      if (result.outcome === 'broken') {
        throw new BerthError(
          'E_UPSTREAM',
          `The template's build could not be brought to the tip of its branch, so no workspace was created. Try again, or ask an owner to rebuild the template.\n${result.output}`,
        );
      }
      notes.push(
        `${from.url} could not be fetched, so it is at the build's commit, ${short(built?.commit)}, and may be behind. \`git pull\` tries again.\n${result.output}`,
      );
      return false;
    }
    const hasNewLocks = result.revision.locks !== built?.locks;
    if (hasNewLocks) this.deps.builds.sawTip(build.template, result.revision);
    const mustInstall = hasNewLocks || result.overwrote;
    const since = hasNewLocks ? 'Lock files have changed' : 'Files that set-up edits have changed';
    notes.push(
      `It was then brought from ${short(built?.commit)} to the branch's tip, ${short(result.revision.commit)}. ${mustInstall ? `${since}, so set-up ran again.` : 'What set-up compiled is from the earlier commit.'}`,
    );
    if (result.isIncomplete)
      notes.push('Some submodules or LFS files are missing. `git submodule update` and `git lfs pull` try again.');
    return mustInstall;
  }

  /** If the template's connection is gone, the creator's own may do, and the fetch says so if not. */
  private beginReading({ workspace, context }: Setup): Reading | undefined {
    try {
      return beginReading(this.deps.gitReaders, workspace.id, context.template);
    } catch (error) {
      if (error instanceof BerthError) return undefined;
      throw error;
    }
  }
}
